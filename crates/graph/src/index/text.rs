//! What a text field holds of an element. Each string is one text, with ordinary entries:
//!
//! | Key | Column | Value |
//! |---|---|---|
//! | `prefix word` | `number position` | how often the text has the word, and how many words it has |
//! | `prefix 00` | `number position` | 0, and how many words it has |
//!
//! Ranking goes by Unicode's words, and JanusGraph's predicates by its tokens. A token that is not also a word is
//! entered with a count of 0, so the one index serves both. The totals over all texts are kept with the labels' counts.

use foldhash::HashMap;
use unicode_segmentation::UnicodeSegmentation;
use yanus_graph_codec::layout::{Expiry, Layout, skip_expiry};
use yanus_graph_codec::{Value, index_key, varint};

use super::{Entries, Entry, LiveIndex, MOST_ENTRIES, Subject};
use crate::{GraphError, Result};

/// In place of a word, and below them all.
const LENGTHS: u8 = 0;

/// The words by which a text is ranked, in lower case.
pub(crate) fn words(text: &str) -> impl Iterator<Item = String> {
    text.unicode_words().map(str::to_lowercase)
}

/// What the `textContains` predicates see: runs of two or more letters and digits, in lower case.
pub fn text_tokens(text: &str) -> Vec<String> {
    let lower = text.to_lowercase();
    lower
        .split(|char: char| !char.is_alphanumeric())
        .filter(|run| run.chars().nth(1).is_some())
        .map(Into::into)
        .collect()
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Weight {
    pub(crate) occurrences: u64,
    /// Of the whole text, in words.
    pub(crate) length: u64,
}

impl Weight {
    pub(crate) fn decode(mut value: &[u8]) -> Result<Self> {
        skip_expiry(&mut value)?;
        Ok(Self { occurrences: varint::take(&mut value)?, length: varint::take(&mut value)? })
    }
}

impl LiveIndex {
    pub(crate) fn word_key(&self, layout: Layout, word: &str) -> Result<Vec<u8>> {
        let mut key = layout.index_prefix(self.id);
        index_key::put(&mut key, &word.into())?;
        Ok(key)
    }

    pub(crate) fn lengths_key(&self, layout: Layout) -> Vec<u8> {
        [layout.index_prefix(self.id), vec![LENGTHS]].concat()
    }

    /// Of some of this field's entries, the one that each text has for its length: its column, expiry and length.
    pub(crate) fn lengths<'a>(&self, layout: Layout, entries: &'a Entries) -> Vec<(&'a [u8], Expiry, u64)> {
        let key = self.lengths_key(layout);
        let own = entries.iter().take_while(|((own, _), _)| *own == key);
        own.filter_map(|((_, column), entry)| Some((&column[..], entry.expires, entry.weight?.length))).collect()
    }

    /// A value that is no string has no entries.
    pub(super) fn text_entries(&self, layout: Layout, subject: &Subject<'_>) -> Result<Entries> {
        let mut entries = Entries::new();
        for (position, value, expires) in subject.placed_values(self.keys[0]) {
            let Value::String(text) = value else { continue };
            let mut counts: HashMap<String, u64> = text_tokens(text).into_iter().map(|token| (token, 0)).collect();
            words(text).for_each(|word| *counts.entry(word).or_default() += 1);
            if entries.len() + counts.len() > MOST_ENTRIES {
                let fault = format!("an element cannot have more than {MOST_ENTRIES} words in the index {}", self.name);
                return Err(GraphError::Invalid(fault));
            }
            let (length, mut column) = (counts.values().sum(), Vec::new());
            [subject.identity().1, position].into_iter().for_each(|part| varint::put(&mut column, part));
            let unseen = Entry { expires, weight: Some(Weight { occurrences: 0, length }), ..Entry::default() };
            for (word, count) in counts {
                // Very long words that start alike share a key.
                let entry = entries.entry((self.word_key(layout, &word)?, column.clone())).or_insert(unseen.clone());
                entry.weight.iter_mut().for_each(|weight| weight.occurrences += count);
            }
            entries.insert((self.lengths_key(layout), column), unseen);
        }
        Ok(entries)
    }
}
