//! Between burn's tensors and plain numbers.

use std::collections::BTreeMap;

use burn::tensor::{Device, Tensor, TensorData};

/// By name in the checkpoint. A vector is one row, and a linear layer's matrix is `[inputs, outputs]`.
pub type Parameters = BTreeMap<String, Tensor<2>>;

pub fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.try_into_vec_as().expect("the training device has stopped answering")
}

pub fn stored(tensor: Tensor<2>) -> irac_encoder::Tensor {
    irac_encoder::Tensor::new(tensor.dims().into(), &values(tensor))
}
