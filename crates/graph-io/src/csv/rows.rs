//! Splits text into rows of cells.
//!
//! This drives the `csv` crate's parser cell by cell, for what its record reader does not tell: the line on which a row
//! starts, whether a cell was quoted, and whether its quotes were well formed.

use std::io::{self, BufRead, BufReader, Chain, Cursor, Read};

use csv_core::ReadFieldResult;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::{CsvError, quote};

/// Keeps a quote that is never closed from pulling the rest of the file into memory.
const MAX_ROW_BYTES: usize = 32 << 20;
const MAX_CELLS: usize = 1 << 16;
/// How much of a file is searched for the header.
const HEAD_BYTES: u64 = 1 << 20;
const BUFFER_BYTES: usize = 64 << 10;

type Decoded<R> = DecodeReaderBytes<R, Vec<u8>>;
/// The head, the rest, and a line end in case the last row has none.
type Source<R> = BufReader<Chain<Chain<Cursor<Vec<u8>>, Decoded<R>>, &'static [u8]>>;

/// A file as UTF-8, whose separator is not yet known.
pub struct Text<R> {
    pub head: Vec<u8>,
    rest: Decoded<R>,
}

impl<R: Read> Text<R> {
    pub fn new(input: R) -> io::Result<Self> {
        let mut rest = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        let mut head = Vec::new();
        rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Self { head, rest })
    }

    pub fn rows(self, separator: u8) -> Rows<R> {
        let source = Cursor::new(self.head).chain(self.rest).chain(&b"\n"[..]);
        Rows {
            input: BufReader::with_capacity(BUFFER_BYTES, source),
            parser: Box::new(csv_core::ReaderBuilder::new().delimiter(separator).build()),
            separator,
            lines: LineCounter { line: 1, after_return: false },
            cell: vec![0; 256],
            row: Row::default(),
        }
    }
}

/// Spaces around a cell are dropped, unless they are inside its quotes.
#[derive(Clone, Default)]
pub struct Row {
    pub line: u64,
    text: String,
    ends: Vec<usize>,
}

impl Row {
    pub fn width(&self) -> usize {
        self.ends.len()
    }

    /// Empty past the end of the row.
    pub fn cell(&self, index: usize) -> &str {
        let start = || index.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.ends.get(index).map_or("", |&end| &self.text[start()..end])
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|index| self.cell(index))
    }
}

pub struct Rows<R> {
    input: Source<R>,
    parser: Box<csv_core::Reader>,
    pub separator: u8,
    lines: LineCounter,
    cell: Vec<u8>,
    row: Row,
}

impl<R: Read> Rows<R> {
    /// The next row that has anything in it.
    pub fn next(&mut self) -> Result<Option<&Row>, CsvError> {
        loop {
            if self.skip(|byte| matches!(byte, b' ' | b'\r' | b'\n'))?.is_none() {
                return Ok(None);
            }
            self.row.line = self.lines.line;
            self.row.text.clear();
            self.row.ends.clear();
            while !self.read_cell()? {}
            if !self.row.text.trim_start().is_empty() {
                return Ok(Some(&self.row));
            }
        }
    }

    /// Adds a cell to the row, and returns whether it was the last.
    fn read_cell(&mut self) -> Result<bool, CsvError> {
        let separator = self.separator;
        let quoted = self.skip(|byte| byte == b' ' || (byte == b'\t' && separator != b'\t'))? == Some(b'"');
        let (line, position) = (self.row.line, self.row.width() + 1);
        let refuse = |problem: &str| CsvError::in_column(line, &position.to_string(), problem);
        let (mut length, mut quotes) = (0, QuoteCounter::default());
        let last = loop {
            let input = self.input.fill_buf().map_err(|error| CsvError::at(line, error))?;
            if input.is_empty() {
                return Err(refuse("the quote that opens this cell is never closed; close it"));
            }
            let (outcome, read, written) = self.parser.read_field(input, &mut self.cell[length..]);
            let ended = matches!(outcome, ReadFieldResult::Field { .. });
            if quoted {
                quotes.count(&input[..read - usize::from(ended)]);
            }
            self.lines.count(&input[..read]);
            self.input.consume(read);
            length += written;
            if self.row.text.len() + length > MAX_ROW_BYTES || position > MAX_CELLS {
                return Err(refuse("the row is over 32 MiB or 65,536 cells; look for a quote that is never closed"));
            }
            match outcome {
                ReadFieldResult::Field { record_end } => break record_end,
                ReadFieldResult::OutputFull => self.cell.resize(self.cell.len() * 2, 0),
                ReadFieldResult::InputEmpty | ReadFieldResult::End => {}
            }
        };
        let bytes = &self.cell[..length];
        let shown = || quote(&String::from_utf8_lossy(bytes));
        let text = str::from_utf8(bytes)
            .map_err(|_| refuse(&format!("{} is not UTF-8 text; save the file as UTF-8", shown())))?;
        let text = if quoted { quotes.content(text) } else { Some(text.trim()) };
        let stray = || refuse(&format!("{} has a stray quote; quote the whole cell and double those inside", shown()));
        self.row.text.push_str(text.ok_or_else(stray)?);
        self.row.ends.push(self.row.text.len());
        Ok(last)
    }

    /// Returns the first byte that is not skipped, without consuming it.
    fn skip(&mut self, skipped: impl Fn(u8) -> bool) -> Result<Option<u8>, CsvError> {
        loop {
            let input = self.input.fill_buf().map_err(|error| CsvError::at(self.lines.line, error))?;
            match input.first().copied() {
                Some(byte) if skipped(byte) => {
                    self.lines.count(&[byte]);
                    self.input.consume(1);
                }
                next => return Ok(next),
            }
        }
    }
}

/// Counts lines as an editor does, whichever line end the file uses.
struct LineCounter {
    line: u64,
    after_return: bool,
}

impl LineCounter {
    fn count(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.after_return));
            self.after_return = byte == b'\r';
        }
    }
}

/// Watches a quoted cell as it stands in the file. The parser accepts any quoting, and would join two rows silently.
#[derive(Default)]
struct QuoteCounter {
    quotes: usize,
    after_last: usize,
}

impl QuoteCounter {
    fn count(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.quotes += usize::from(byte == b'"');
            self.after_last = if byte == b'"' { 0 } else { self.after_last + 1 };
        }
    }

    /// What stood between the quotes, if those inside were doubled and only spaces followed.
    fn content<'a>(&self, parsed: &'a str) -> Option<&'a str> {
        let (content, after) = parsed.split_at_checked(parsed.len().checked_sub(self.after_last)?)?;
        (after.trim().is_empty() && self.quotes == 2 + 2 * content.matches('"').count()).then_some(content)
    }
}
