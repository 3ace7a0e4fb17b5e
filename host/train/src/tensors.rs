//! Between burn's tensors and plain numbers.

use std::collections::BTreeMap;

use burn::tensor::{Device, Tensor, TensorData};
use irac_classify::roles::algebra::{Matrix, matrix};

/// By name in the checkpoint. A vector is one row, and a linear layer's matrix is `[inputs, outputs]`.
pub type Parameters = BTreeMap<String, Tensor<2>>;

pub fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.try_into_vec_as().expect("the training device has stopped answering")
}

pub fn plain(tensor: Tensor<2>) -> Matrix {
    let width = tensor.dims()[1];
    matrix(values(tensor.without_autodiff()), width)
}

pub fn stored(tensor: Tensor<2>) -> irac_encoder::Tensor {
    irac_encoder::Tensor::new(tensor.dims().into(), &values(tensor))
}

/// With no `random` it is off. The mask is made here, so that it follows from the seed alone on any
/// device and thread.
pub fn dropout<const D: usize>(
    input: Tensor<D>,
    rate: f32,
    random: Option<&mut fastrand::Rng>,
    device: &Device,
) -> Tensor<D> {
    let Some(random) = random.filter(|_| rate > 0.0) else { return input };
    let mut draws = vec![0_u16; input.shape().num_elements()];
    random.fill(bytemuck::cast_slice_mut(&mut draws));
    let (limit, kept) = ((rate * f32::from(u16::MAX)) as u16, 1.0 / (1.0 - rate));
    let mask = draws.into_iter().map(|draw| if draw < limit { 0.0 } else { kept }).collect();
    let shape = input.dims();
    input * tensor(mask, shape, device)
}
