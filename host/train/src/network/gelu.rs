//! GELU on the CPU, where burn's own calls a scalar `erf` and takes a fifth of a training step.

use std::f32::consts::FRAC_1_SQRT_2;

use burn::tensor::{Device, Tensor, activation};

use crate::tensors::{tensor, values};

/// Abramowitz and Stegun, 7.1.28, from the highest power: erfc(z) is this polynomial to the power −16.
const POLYNOMIAL: [f32; 7] =
    [4.30638e-5, 2.765672e-4, 1.520143e-4, 9.270527e-3, 4.228201e-2, 7.052308e-2, 1.0];
/// Past this, erfc is lost in rounding, and its powers would turn subnormal and slow.
const LARGEST_ARGUMENT: f32 = 6.0;

/// Each input goes through GELU's tangent at that input, which has GELU's value and its gradient.
pub fn gelu(input: Tensor<3>, device: &Device) -> Tensor<3> {
    if *device != Device::flex() {
        return activation::gelu(input);
    }
    let (shape, mut intercepts) = (input.dims(), values(input.clone().without_autodiff()));
    let mut slopes = vec![0.0; intercepts.len()];
    for (intercept, slope) in intercepts.iter_mut().zip(&mut slopes) {
        (*slope, *intercept) = tangent(*intercept);
    }
    input * tensor(slopes, shape, device) + tensor(intercepts, shape, device)
}

/// It has no branch and no call, so a loop over it vectorises.
#[inline(always)]
fn tangent(x: f32) -> (f32, f32) {
    let z = (x.abs() * FRAC_1_SQRT_2).min(LARGEST_ARGUMENT);
    let (polynomial, derivative): (f32, f32) = POLYNOMIAL
        .iter()
        .fold((0.0, 0.0), |(value, derivative), term| (value * z + term, derivative * z + value));
    let inverse = polynomial.recip();
    let erfc = inverse.powi(16);
    let density = 8.0 * FRAC_1_SQRT_2 * derivative * erfc * inverse;
    let cumulative = 0.5 + (0.5 - 0.5 * erfc).copysign(x);
    (cumulative + x * density, -x * x * density)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_and_gradients_are_those_of_burn() {
        let cpu = Device::flex();
        let through = |function: &dyn Fn(Tensor<3>) -> Tensor<3>| {
            let inputs = (-2000..2000).map(|step| step as f32 / 100.0).collect();
            let inputs = tensor(inputs, [1, 1, 4000], &cpu).autodiff().require_grad();
            let outputs = function(inputs.clone());
            let gradients = inputs.grad(&outputs.clone().sum().backward()).unwrap();
            [values(outputs.without_autodiff()), values(gradients)].concat()
        };
        let (found, expected) = (through(&|inputs| gelu(inputs, &cpu)), through(&activation::gelu));
        for (found, expected) in found.iter().zip(expected) {
            assert!((found - expected).abs() < 2e-5, "{found} against {expected}");
        }
    }
}
