//! End to end: the real binary, real WASM, real models and a real editor. Unless a test names
//! another, the model is cross-encoder/nli-deberta-v3-base with irac's adapter, in int8.

mod authorities;
mod builders;
mod candidates;
mod citations;
mod client;
mod commands;
mod corrections;
mod durability;
mod edits;
mod encoder;
mod files;
mod installation;
mod judging;
mod outside_programs;
mod plugins;
mod privacy;
mod recorder;
mod roles;
mod sandbox;
mod server;
mod support;
mod training;
