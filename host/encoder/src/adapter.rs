//! Changes to a checkpoint's weights: tensors that replace its own, and low-rank ones that add to them.

use anyhow::{Result, ensure};
use ndarray::{Array2, linalg::general_mat_mul};

use crate::{Tensor, Weights};

/// Holds what training with adapters changed in its base.
pub const ADAPTER_FILE: &str = "adapter.safetensors";

const DOWN: &str = ".adapter_down";
const UP: &str = ".adapter_up";

/// Of a linear module's two matrices, which are `[inputs, rank]` and `[rank, outputs]`.
pub fn adapter_names(module: &str) -> [String; 2] {
    [DOWN, UP].map(|half| format!("{module}{half}"))
}

impl Weights {
    /// Each adapter is merged into its module's weight, so it costs nothing when the model runs.
    pub fn change(&mut self, changes: &Weights) -> Result<()> {
        let base = std::sync::Arc::new(self.clone());
        for name in changes.names().filter(|name| !name.ends_with(UP)) {
            let Some(module) = name.strip_suffix(DOWN) else {
                self.set(name, changes.get(name)?);
                continue;
            };
            let [down, up] = adapter_names(module).map(|name| array(changes, &name));
            let (down, up, base, name) = (down?, up?, base.clone(), format!("{module}.weight"));
            self.insert(&name.clone(), move || {
                let mut weight = array(&base, &name)?;
                ensure!(
                    weight.dim() == (up.ncols(), down.nrows()) && down.ncols() == up.nrows(),
                    "the adapter does not fit {name}"
                );
                general_mat_mul(1.0, &up.t(), &down.t(), 1.0, &mut weight);
                Ok(Tensor::new(weight.shape().into(), &weight.into_raw_vec_and_offset().0))
            });
        }
        Ok(())
    }
}

fn array(weights: &Weights, name: &str) -> Result<Array2<f32>> {
    let (matrix, shape) = weights.matrix(name)?;
    Ok(Array2::from_shape_vec(shape, matrix.values())?)
}
