//! Builds an ONNX graph, node by node.

use prost::Message;

use super::proto::{self, Attribute, Element};

/// The name of a value in the graph.
pub type Wire = String;

const MICROSOFT: &str = "com.microsoft";
const IR_VERSION: i64 = 9;
const OPERATOR_SET: i64 = 20;

#[derive(Default)]
pub struct Graph(proto::Graph);

impl Graph {
    pub fn input<T: Element>(&mut self) -> Wire {
        let name = format!("input{}", self.0.inputs.len());
        self.0.inputs.push(proto::Value::new::<T>(&name));
        name
    }

    pub fn constant<T: Element>(&mut self, shape: &[usize], values: &[T]) -> Wire {
        let name = format!("constant{}", self.0.initializers.len());
        self.0.initializers.push(proto::Tensor {
            name: name.clone(),
            shape: shape.iter().map(|&size| size as i64).collect(),
            element: T::CODE,
            bytes: bytemuck::cast_slice(values).to_vec(),
        });
        name
    }

    pub fn scalar<T: Element>(&mut self, value: T) -> Wire {
        self.constant(&[], &[value])
    }

    pub fn vector<T: Element>(&mut self, values: &[T]) -> Wire {
        self.constant(&[values.len()], values)
    }

    /// An `operator` is named with its domain, as in `com.microsoft.BiasGelu`, unless it is standard.
    pub fn node(&mut self, operator: &str, inputs: &[&str], attributes: &[Attribute]) -> Wire {
        let (domain, operator) = operator.rsplit_once('.').unwrap_or(("", operator));
        let output = format!("{operator}{}", self.0.nodes.len());
        self.0.nodes.push(proto::Node {
            inputs: inputs.iter().map(|&input| input.into()).collect(),
            outputs: vec![output.clone()],
            operator: operator.into(),
            attributes: attributes.to_vec(),
            domain: domain.into(),
        });
        output
    }

    pub fn cast<T: Element>(&mut self, input: &str) -> Wire {
        self.node("Cast", &[input], &[Attribute::int("to", T::CODE.into())])
    }

    /// A 0 in `shape` keeps that dimension; a -1 takes what is left.
    pub fn reshape(&mut self, input: &str, shape: &[i64]) -> Wire {
        let shape = self.vector(shape);
        self.node("Reshape", &[input, &shape], &[])
    }

    pub fn transpose(&mut self, input: &str, order: &[i64]) -> Wire {
        self.node("Transpose", &[input], &[Attribute::ints("perm", order)])
    }

    pub fn slice(&mut self, input: &str, axis: i64, start: &str, end: &str) -> Wire {
        let axis = self.vector(&[axis]);
        self.node("Slice", &[input, start, end, &axis], &[])
    }

    pub fn finish(mut self, output: &str) -> Vec<u8> {
        self.0.name = "irac".into();
        self.0.outputs.push(proto::Value::new::<f32>(output));
        let operator_sets = [("", OPERATOR_SET), (MICROSOFT, 1)]
            .map(|(domain, version)| proto::OperatorSet { domain: domain.into(), version });
        proto::Model { ir_version: IR_VERSION, graph: self.0, operator_sets: operator_sets.into() }
            .encode_to_vec()
    }
}
