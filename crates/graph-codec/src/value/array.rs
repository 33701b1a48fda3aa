//! Java's typed arrays, which Gremlin treats as lists.

use smol_str::SmolStr;

use crate::Value;

/// Byte and float arrays are [`Value::Bytes`] and [`Value::Vector`].
#[derive(Clone, Debug)]
pub enum Array {
    Bool(Vec<bool>),
    Short(Vec<i16>),
    Int(Vec<i32>),
    Long(Vec<i64>),
    Double(Vec<f64>),
    Char(Vec<char>),
    String(Vec<SmolStr>),
}

/// Evaluates `$body` with the items of whichever kind `$array` is, and the [`Value`] variant that holds one.
macro_rules! with_items {
    ($array:expr, |$items:ident, $wrap:pat_param| $body:expr) => {
        with_items!($array, $items, $wrap, $body, Bool Short Int Long Double Char String)
    };
    ($array:expr, $items:ident, $wrap:pat_param, $body:expr, $($kind:ident)+) => {
        match $array {
            $(Array::$kind($items) => {
                let $wrap = Value::$kind;
                $body
            })+
        }
    };
}

impl Array {
    pub fn len(&self) -> usize {
        with_items!(self, |items, _| items.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value> {
        (0..self.len()).map(move |index| with_items!(self, |items, wrap| wrap(items[index].to_owned())))
    }

    /// Java's name, such as `int[]`.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Bool(_) => "boolean[]",
            Self::Short(_) => "short[]",
            Self::Int(_) => "int[]",
            Self::Long(_) => "long[]",
            Self::Double(_) => "double[]",
            Self::Char(_) => "char[]",
            Self::String(_) => "String[]",
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        with_items!(self, |items, _| size_of_val(items.as_slice()))
    }
}

impl PartialEq for Array {
    fn eq(&self, other: &Self) -> bool {
        self.type_name() == other.type_name() && self.iter().eq(other.iter())
    }
}

impl Eq for Array {}
