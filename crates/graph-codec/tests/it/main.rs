//! Tests of values and their encodings through the public API.

mod arbitrary;
mod compare;
mod index_key;
mod layout;
mod number;
mod value;
mod value_codec;
