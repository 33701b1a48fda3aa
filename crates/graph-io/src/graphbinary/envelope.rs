//! Requests and responses. A WebSocket frame puts the MIME type before a request; that is not part of it.

use yanus_graph_codec::{Map, Value};

use super::code::{ABSENT, LIST, NULL, PRESENT, TRAVERSER};
use super::reader::{Reader, Result as ReadResult};
use super::writer::Writer;
use super::{ReadError, WriteError};
use crate::message::{Dialect, Request, Response, ResponseHead, Status};

const VERSION: u8 = 0x81;

pub fn read_request(bytes: &[u8]) -> Result<Request, ReadError> {
    let mut reader = after_version(bytes)?;
    let id = reader.uuid()?;
    let request = reader.to_end(|reader| {
        Ok(Request { id, op: reader.string()?.into(), processor: reader.string()?.into(), args: reader.named_args()? })
    });
    request.map_err(|error| ReadError { request_id: Some(id), ..error })
}

/// Appends a request. Strategies go by their names alone, without a Java package.
pub fn write_request(out: &mut Vec<u8>, request: &Request) -> Result<(), WriteError> {
    Writer::append(out, Dialect { legacy_dates: false, instants: true }, |writer| {
        writer.raw(&[VERSION]).raw(request.id.as_bytes());
        writer.string(&request.op).string(&request.processor).named_args(&request.args)
    })
}

/// Appends one result for [`write_response`]: a traverser if it has a bulk, else the plain value. Results are written
/// apart from their response, whose status depends on whether more follow.
pub fn write_result(out: &mut Vec<u8>, value: &Value, bulk: Option<u64>, dialect: Dialect) -> Result<(), WriteError> {
    Writer::append(out, dialect, |writer| {
        if let Some(bulk) = bulk {
            let bulk = i64::try_from(bulk).map_err(|_| WriteError("a bulk is too large for a long".into()))?;
            writer.start(TRAVERSER).raw(&bulk.to_be_bytes());
        }
        writer.value(value)
    })
}

/// A whole response around `count` results. With none, its data is null.
pub fn write_response(head: &ResponseHead, count: usize, results: &[u8]) -> Result<Vec<u8>, WriteError> {
    let mut out = Vec::with_capacity(128 + head.message.len() + results.len());
    Writer::append(&mut out, Dialect::default(), |writer| {
        match head.request_id {
            Some(id) => writer.raw(&[VERSION, PRESENT]).raw(id.as_bytes()),
            None => writer.raw(&[VERSION, ABSENT]),
        };
        writer.raw(&i32::from(head.status.0).to_be_bytes()).raw(&[PRESENT]).string(&head.message);
        writer.items(&head.attributes, Writer::entry)?;
        let meta_entries = 0;
        writer.count(meta_entries);
        match count {
            0 => writer.null(),
            _ => writer.start(LIST).count(count).raw(results),
        };
        Ok(())
    })?;
    Ok(out)
}

pub fn read_response(bytes: &[u8]) -> Result<Response, ReadError> {
    after_version(bytes)?.to_end(|reader| {
        let request_id = reader.nullable(Reader::uuid)?;
        let status = Status(reader.int()?.try_into().map_err(|_| reader.error("a status code is out of range"))?);
        let message = reader.nullable(Reader::string)?.unwrap_or_default().into();
        let (attributes, _meta) = (bare_map(reader)?, bare_map(reader)?);
        let results = match reader.array()? {
            [NULL, ABSENT] => Vec::new(),
            [LIST, PRESENT] => reader.items(|reader| {
                let bulk = if reader.eat(&[TRAVERSER, PRESENT]) { reader.bulk()? } else { 1 };
                Ok((reader.value()?, bulk))
            })?,
            _ => return Err(reader.error("a response's data is neither a list nor null")),
        };
        Ok(Response { head: ResponseHead { request_id, status, message, attributes }, results })
    })
}

fn after_version(bytes: &[u8]) -> ReadResult<Reader<'_>> {
    let mut reader = Reader::new(bytes);
    if reader.eat(&[VERSION]) { Ok(reader) } else { Err(reader.error("expected the version byte 0x81")) }
}

fn bare_map(reader: &mut Reader) -> ReadResult<Map> {
    reader.items(|reader| Ok((reader.value()?, reader.value()?)))
}
