//! The type codes.

use yanus_graph_codec::Token;

pub const CUSTOM: u8 = 0x00;
pub const INT: u8 = 0x01;
pub const LONG: u8 = 0x02;
pub const STRING: u8 = 0x03;
pub const DATE: u8 = 0x04;
pub const TIMESTAMP: u8 = 0x05;
pub const CLASS: u8 = 0x06;
pub const DOUBLE: u8 = 0x07;
pub const FLOAT: u8 = 0x08;
pub const LIST: u8 = 0x09;
pub const MAP: u8 = 0x0A;
pub const SET: u8 = 0x0B;
pub const UUID: u8 = 0x0C;
pub const EDGE: u8 = 0x0D;
pub const PATH: u8 = 0x0E;
pub const PROPERTY: u8 = 0x0F;
pub const GRAPH: u8 = 0x10;
pub const VERTEX: u8 = 0x11;
pub const VERTEX_PROPERTY: u8 = 0x12;
pub const BINDING: u8 = 0x14;
pub const BYTECODE: u8 = 0x15;
pub const LAMBDA: u8 = 0x1D;
pub const P: u8 = 0x1E;
pub const TRAVERSER: u8 = 0x21;
pub const BIG_DECIMAL: u8 = 0x22;
pub const BIG_INTEGER: u8 = 0x23;
pub const BYTE: u8 = 0x24;
pub const BYTES: u8 = 0x25;
pub const SHORT: u8 = 0x26;
pub const BOOLEAN: u8 = 0x27;
pub const TEXT_P: u8 = 0x28;
pub const STRATEGY: u8 = 0x29;
pub const BULK_SET: u8 = 0x2A;
pub const TREE: u8 = 0x2B;
pub const CHAR: u8 = 0x80;
pub const DURATION: u8 = 0x81;
pub const INSTANT: u8 = 0x83;
pub const OFFSET_DATE_TIME: u8 = 0x88;
pub const NULL: u8 = 0xFE;

/// The values of the null flag.
pub const PRESENT: u8 = 0;
pub const ABSENT: u8 = 1;

macro_rules! enum_codes {
    ($($kind:ident = $code:literal),+) => {
        pub fn of_token(token: Token) -> u8 {
            match token { $(Token::$kind(_) => $code),+ }
        }

        /// The name of the enum that has this code.
        pub fn enum_kind(code: u8) -> Option<&'static str> {
            match code {
                $($code => Some(stringify!($kind)),)+
                _ => None,
            }
        }
    };
}

enum_codes! {
    Barrier = 0x13, Cardinality = 0x16, Column = 0x17, Direction = 0x18, Operator = 0x19, Order = 0x1A, Pick = 0x1B,
    Pop = 0x1C, Scope = 0x1F, T = 0x20, Merge = 0x2E, DT = 0x2F, GType = 0x30
}

/// The standard types that no value holds.
pub fn unsupported_name(code: u8) -> Option<&'static str> {
    Some(match code {
        TRAVERSER => "Traverser",
        0x2C => "Metrics",
        0x2D => "TraversalMetrics",
        0x82 => "InetAddress",
        0x84 => "LocalDate",
        0x85 => "LocalDateTime",
        0x86 => "LocalTime",
        0x87 => "MonthDay",
        0x89 => "OffsetTime",
        0x8A => "Period",
        0x8B => "Year",
        0x8C => "YearMonth",
        0x8D => "ZonedDateTime",
        0x8E => "ZoneOffset",
        _ => return None,
    })
}
