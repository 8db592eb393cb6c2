//! The few Python literals that a NumPy header is written in.
//!
//! Read here because npyz refuses field names in Latin-1, as NumPy writes `µ`, and shapes from Python 2.

use crate::limits;

#[derive(Debug, PartialEq)]
pub(super) enum Literal {
    Text(String),
    Integer(u64),
    Bool(bool),
    /// A tuple or a list, or a dictionary as its keys and values in turn.
    Items(Vec<Literal>),
}

impl Literal {
    pub fn parse(mut text: &str) -> Option<Self> {
        next(&mut text, 0)
    }

    pub fn items(&self) -> Option<&[Self]> {
        if let Self::Items(items) = self { Some(items) } else { None }
    }

    /// The value of `key` in a dictionary.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let is_key = |pair: &&[Self]| matches!(&pair[0], Self::Text(text) if text == key);
        self.items()?.chunks_exact(2).find(is_key).map(|pair| &pair[1])
    }

    pub fn integers(&self) -> Option<Vec<u64>> {
        self.items()?.iter().map(|item| if let Self::Integer(n) = item { Some(*n) } else { None }).collect()
    }
}

fn next(text: &mut &str, depth: usize) -> Option<Literal> {
    *text = text.trim_start();
    match text.chars().next()? {
        quote @ ('\'' | '"') => {
            let (content, rest) = text[1..].split_once(quote)?;
            *text = rest;
            Some(Literal::Text(content.into()))
        }
        '(' | '[' | '{' if depth < limits::NESTING => {
            *text = &text[1..];
            let mut items = Vec::new();
            loop {
                *text = text.trim_start_matches([' ', '\n', ',', ':']);
                if let Some(rest) = text.strip_prefix([')', ']', '}']) {
                    *text = rest;
                    return Some(Literal::Items(items));
                }
                items.push(next(text, depth + 1)?);
            }
        }
        _ => {
            let (word, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric())?);
            *text = rest;
            match word {
                "True" | "False" => Some(Literal::Bool(word == "True")),
                // Python 2 wrote long integers with an L.
                _ => word.trim_end_matches('L').parse().ok().map(Literal::Integer),
            }
        }
    }
}
