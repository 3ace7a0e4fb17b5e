//! The fields of `onnx.proto` that irac writes.

use prost::Message;

#[derive(Message)]
pub struct Model {
    #[prost(int64, tag = 1)]
    pub ir_version: i64,
    #[prost(message, required, tag = 7)]
    pub graph: Graph,
    #[prost(message, repeated, tag = 8)]
    pub operator_sets: Vec<OperatorSet>,
}

#[derive(Message)]
pub struct OperatorSet {
    #[prost(string, required, tag = 1)]
    pub domain: String,
    #[prost(int64, tag = 2)]
    pub version: i64,
}

#[derive(Message)]
pub struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub nodes: Vec<Node>,
    #[prost(string, tag = 2)]
    pub name: String,
    #[prost(message, repeated, tag = 5)]
    pub initializers: Vec<Tensor>,
    #[prost(message, repeated, tag = 11)]
    pub inputs: Vec<Value>,
    #[prost(message, repeated, tag = 12)]
    pub outputs: Vec<Value>,
}

#[derive(Message)]
pub struct Node {
    #[prost(string, repeated, tag = 1)]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = 2)]
    pub outputs: Vec<String>,
    #[prost(string, tag = 4)]
    pub operator: String,
    #[prost(message, repeated, tag = 5)]
    pub attributes: Vec<Attribute>,
    #[prost(string, tag = 7)]
    pub domain: String,
}

#[derive(Clone, Message)]
pub struct Attribute {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(float, optional, tag = 2)]
    real: Option<f32>,
    #[prost(int64, optional, tag = 3)]
    integer: Option<i64>,
    #[prost(int64, repeated, tag = 8)]
    ints: Vec<i64>,
    #[prost(int32, tag = 20)]
    kind: i32,
}

impl Attribute {
    pub fn float(name: &str, value: f32) -> Self {
        Self { name: name.into(), real: Some(value), kind: 1, ..Self::default() }
    }

    pub fn int(name: &str, value: i64) -> Self {
        Self { name: name.into(), integer: Some(value), kind: 2, ..Self::default() }
    }

    pub fn ints(name: &str, values: &[i64]) -> Self {
        Self { name: name.into(), ints: values.to_vec(), kind: 7, ..Self::default() }
    }
}

#[derive(Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = 1)]
    pub shape: Vec<i64>,
    #[prost(int32, tag = 2)]
    pub element: i32,
    #[prost(string, tag = 8)]
    pub name: String,
    #[prost(bytes = "vec", tag = 9)]
    pub bytes: Vec<u8>,
}

/// A graph's input or output, of any shape.
#[derive(Message)]
pub struct Value {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(message, required, tag = 2)]
    kind: Type,
}

#[derive(Message)]
struct Type {
    #[prost(message, required, tag = 1)]
    tensor: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = 1)]
    element: i32,
}

impl Value {
    pub fn new<T: Element>(name: &str) -> Self {
        Self { name: name.into(), kind: Type { tensor: TensorType { element: T::CODE } } }
    }
}

/// A Rust type with its number in `TensorProto.DataType`.
pub trait Element: bytemuck::Pod {
    const CODE: i32;
}

impl Element for f32 {
    const CODE: i32 = 1;
}

impl Element for half::f16 {
    const CODE: i32 = 10;
}

impl Element for u8 {
    const CODE: i32 = 2;
}

impl Element for i8 {
    const CODE: i32 = 3;
}

impl Element for i64 {
    const CODE: i32 = 7;
}
