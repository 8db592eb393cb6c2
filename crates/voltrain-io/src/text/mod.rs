//! Delimited text.
//!
//! The first lines decide the layout ([`detect`]); then the file streams through in blocks, cut at record boundaries
//! into chunks that are parsed in parallel ([`chunk`]) and joined in order ([`body`]).

mod body;
mod chunk;
mod cursor;
mod date;
mod detect;
mod dialect;
mod header;
mod labview;
mod layout;
mod number;
mod sample;

use std::borrow::Cow;
use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use rayon::prelude::*;

use self::body::Body;
use self::chunk::Chunk;
use self::cursor::{check_line_length, record_boundary};
use self::labview::Headers;
use crate::{ErrorKind, Format, ReadOptions, Table, limits};

const BLOCK_BYTES: usize = 8 << 20;
const CHUNK_BYTES: usize = 128 << 10;
/// With this much text ahead, the next chunk cannot end in a record that the block has cut short.
const LOOKAHEAD: usize = CHUNK_BYTES + limits::LINE_BYTES + limits::QUOTED_CELL_BYTES + 8;

pub(crate) fn read(reader: &mut dyn Read, options: &ReadOptions) -> Result<Table, ErrorKind> {
    let encoding = options.encoding.map(|encoding| encoding.0);
    let mut decoder = DecodeReaderBytesBuilder::new();
    let mut reader = decoder.encoding(encoding).bom_override(true).strip_bom(true).utf8_passthru(true).build(reader);
    let mut block = Vec::new();
    let mut refill = |block: &mut Vec<u8>| {
        let room = BLOCK_BYTES - block.len();
        reader.by_ref().take(room as u64).read_to_end(block).map(|read| read < room)
    };
    let mut at_end = refill(&mut block)?;
    let layout = detect::layout(&block, options)?;
    let mut body = Body::new(&layout, options);
    let mut headers = (layout.format == Format::LabView)
        .then(|| Headers::new(layout.delimiter, layout.roles.len(), options.max_values));
    let mut start = layout.data_offset;
    loop {
        let mut chunks = Vec::new();
        while block.len() - start > if at_end { 0 } else { LOOKAHEAD } {
            let length = record_boundary(&block[start..], CHUNK_BYTES, layout.delimiter);
            check_line_length(length.saturating_sub(CHUNK_BYTES))?;
            let text = &block[start..start + length];
            chunks.push(match &mut headers {
                Some(headers) => Cow::Owned(headers.remove(text)?),
                None => Cow::Borrowed(text),
            });
            start += length;
        }
        body.append(chunks.par_iter().map(|text| Chunk::parse(text, &layout, options)).collect())?;
        if at_end {
            return body.into_table(headers.as_ref());
        }
        block.drain(..start);
        start = 0;
        at_end = refill(&mut block)?;
    }
}
