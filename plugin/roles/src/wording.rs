//! How a role is shown. A model that the user trained may have any labels.

use irac_plugin::{Tone, roles::Role};

const DEFAULT_ROLES: [(&str, Tone); 7] = [
    ("facts", Tone::Facts),
    ("issue", Tone::Issue),
    ("rule", Tone::Rule),
    ("analysis", Tone::Analysis),
    ("conclusion", Tone::Conclusion),
    ("citation", Tone::Citation),
    ("other", Tone::Other),
];
/// Those of the default roles that make an argument, and so are told apart by colour.
const PARTS_OF_ARGUMENT: usize = 5;
const INLINE_CHARACTERS: usize = 12;
const EXAMPLE_CHARACTERS: usize = 160;

fn default_role(label: &str) -> Option<usize> {
    let label = label.to_lowercase();
    DEFAULT_ROLES.iter().position(|(name, _)| label.starts_with(name))
}

pub fn tone(label: &str) -> Tone {
    let any = || label.bytes().map(usize::from).sum::<usize>() % PARTS_OF_ARGUMENT;
    DEFAULT_ROLES[default_role(label).unwrap_or_else(any)].1
}

pub fn is_part_of_argument(label: &str) -> bool {
    default_role(label).is_none_or(|at| at < PARTS_OF_ARGUMENT)
}

/// The letters of IRAC, and F. VS Code shows only 43 characters of hints in a line, which is often a paragraph.
pub fn inline(label: &str) -> Option<String> {
    is_part_of_argument(label).then(|| match default_role(label) {
        Some(_) => label.chars().take(1).flat_map(char::to_uppercase).collect(),
        None => shortened(label, INLINE_CHARACTERS),
    })
}

pub fn explanation(role: &Role) -> String {
    if role.is_corrected {
        return format!("Role: {}, by your correction.", role.label);
    }
    let chance = (100.0 * role.probability).round().clamp(1.0, 99.0);
    let examples = role.examples.iter().map(|example| {
        format!("\n• {}: “{}”", example.label, shortened(&example.text, EXAMPLE_CHARACTERS))
    });
    format!(
        "Role: {} ({chance}%).\n\nNearest labelled examples:{}",
        role.label,
        examples.collect::<String>()
    )
}

pub fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((cut, _)) => format!("{}…", text[..cut].trim_end()),
        None => text.into(),
    }
}
