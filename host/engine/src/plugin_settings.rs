//! Checks what the user has set for a plugin against what the plugin declares.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use irac_sandbox::{
    Description,
    settings::{Setting, Value},
};
use serde_json::from_value;

use crate::Settings;

/// Each declared setting's value.
pub fn values(description: &Description, settings: &Settings) -> Result<HashMap<String, Value>> {
    let (plugin, declared) = (&description.name, &description.settings);
    let mut values: HashMap<_, _> =
        declared.iter().map(|setting| (setting.name.clone(), setting.default.clone())).collect();
    for (name, given) in settings.plugins.get(plugin).into_iter().flatten() {
        let setting = declared.iter().find(|setting| setting.name == *name).with_context(|| {
            format!("the plugin {plugin} has no setting {name}: `irac plugin list` shows those that it has")
        })?;
        values.insert(
            name.clone(),
            checked(setting, given.clone())
                .with_context(|| format!("wrong setting plugins.{plugin}.{name}"))?,
        );
    }
    Ok(values)
}

fn checked(setting: &Setting, given: serde_json::Value) -> Result<Value> {
    let value = match setting.default {
        Value::Flag(_) => Value::Flag(from_value(given)?),
        Value::Number(_) => Value::Number(from_value(given).ok().context("it must be a number")?),
        Value::Text(_) => Value::Text(from_value(given)?),
        Value::Texts(_) => Value::Texts(from_value(given)?),
    };
    let texts = match &value {
        Value::Text(text) => std::slice::from_ref(text),
        Value::Texts(texts) => texts,
        _ => &[],
    };
    let choices = &setting.choices;
    ensure!(
        choices.is_empty() || texts.iter().all(|text| choices.contains(text)),
        "it must be one of {}",
        choices.join(", ")
    );
    Ok(value)
}
