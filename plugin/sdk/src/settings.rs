//! Declaring settings, and reading them. irac has checked each value's type.

pub use crate::bindings::irac::plugin::settings::{Setting, Value, get};

impl Setting {
    pub fn new(name: &str, summary: &str, default: Value) -> Self {
        Self { name: name.into(), summary: summary.into(), default, choices: Vec::new() }
    }
}

macro_rules! readers {
    ($($reader:ident: $variant:ident -> $type:ty),*) => {$(
        /// Panics if the setting was declared with another type.
        pub fn $reader(name: &str) -> $type {
            match get(name) {
                Value::$variant(value) => value,
                other => panic!("the setting {name} is {other:?}"),
            }
        }
    )*};
}

readers!(flag: Flag -> bool, number: Number -> f64, text: Text -> String, texts: Texts -> Vec<String>);
