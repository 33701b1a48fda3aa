//! Gremlin's enums.

/// Defines each enum, its Gremlin spellings, and the [`Token`] that holds any of them.
macro_rules! tokens {
    ($($kind:ident { $($variant:ident = $name:literal),+ $(,)? })+) => {
        $(
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub enum $kind { $($variant),+ }

            impl $kind {
                pub const ALL: &[Self] = &[$(Self::$variant),+];

                pub fn name(self) -> &'static str {
                    match self { $(Self::$variant => $name),+ }
                }
            }

            impl From<$kind> for super::Value {
                fn from(token: $kind) -> Self {
                    Self::Token(Token::$kind(token))
                }
            }
        )+

        /// A constant of one of Gremlin's enums.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Token { $($kind($kind)),+ }

        impl Token {
            pub fn all() -> impl Iterator<Item = Self> {
                std::iter::empty()$(.chain($kind::ALL.iter().map(|&token| Self::$kind(token))))+
            }

            /// The enum's name, such as `Order`.
            pub fn kind(self) -> &'static str {
                match self { $(Self::$kind(_) => stringify!($kind)),+ }
            }

            /// The constant's name, such as `desc`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$kind(token) => token.name()),+ }
            }

            pub fn find(kind: &str, name: &str) -> Option<Self> {
                Self::all().find(|token| token.kind() == kind && token.name() == name)
            }
        }
    };
}

tokens! {
    T { Label = "label", Id = "id", Key = "key", Value = "value" }
    Direction { Out = "OUT", In = "IN", Both = "BOTH" }
    Cardinality { Single = "single", List = "list", Set = "set" }
    Column { Keys = "keys", Values = "values" }
    Order { Asc = "asc", Desc = "desc", Shuffle = "shuffle" }
    Scope { Global = "global", Local = "local" }
    Pop { First = "first", Last = "last", All = "all", Mixed = "mixed" }
    Pick { Any = "any", None = "none", Unproductive = "unproductive" }
    Barrier { NormSack = "normSack" }
    Merge { OnCreate = "onCreate", OnMatch = "onMatch", OutV = "outV", InV = "inV" }
    DT { Second = "second", Minute = "minute", Hour = "hour", Day = "day" }
    Operator {
        Sum = "sum", Minus = "minus", Mult = "mult", Div = "div", Min = "min", Max = "max", Assign = "assign",
        And = "and", Or = "or", AddAll = "addAll", SumLong = "sumLong",
    }
    GType {
        BigDecimal = "BIGDECIMAL", BigInt = "BIGINT", Binary = "BINARY", Boolean = "BOOLEAN", Byte = "BYTE",
        Char = "CHAR", DateTime = "DATETIME", Double = "DOUBLE", Duration = "DURATION", Edge = "EDGE",
        Float = "FLOAT", Graph = "GRAPH", Int = "INT", List = "LIST", Long = "LONG", Map = "MAP", Null = "NULL",
        Number = "NUMBER", Path = "PATH", Property = "PROPERTY", Set = "SET", Short = "SHORT", String = "STRING",
        Tree = "TREE", Uuid = "UUID", Vertex = "VERTEX", VProperty = "VPROPERTY",
    }
}
