//! Turns the bytes of a file into UTF-8: unpacks gzip, and follows a byte order mark.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

/// The first byte of gzip. It is a control character, so no text starts with it.
const GZIP: u8 = 0x1f;

/// The most bytes that deflate can pack into one.
const BEST_PACKING: u64 = 1032;

/// How other files start that are no text, with what they are and the fix.
const NOT_TEXT: [(&[u8], &str); 9] = [
    (b"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "a spreadsheet; save it as CSV"),
    (b"BZh91AY", "packed by bzip2; unpack it, or use gzip"),
    (b"\xfd7zXZ", "packed by xz; unpack it, or use gzip"),
    (b"\x28\xb5\x2f\xfd", "packed by zstd; unpack it, or use gzip"),
    (b"PAR1\x15", "Parquet; save it as CSV or JSON Lines"),
    (b"SQLite format 3\0", "an SQLite database; export the events as CSV"),
    (b"\xd4\xc3\xb2\xa1", "a packet capture; export the events as CSV"),
    (b"%PDF-", "a PDF document; name a file of traces"),
];

/// `bytes` as UTF-8. This waits for the first of them.
pub(super) fn decode<'a>(bytes: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut bytes = BufReader::with_capacity(1 << 16, bytes);
    if bytes.fill_buf()?.first() == Some(&GZIP) {
        return as_utf8(BufReader::new(MultiGzDecoder::new(bytes)));
    }
    as_utf8(bytes)
}

fn as_utf8<'a>(mut bytes: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let start = bytes.fill_buf()?;
    let is_tar = start.get(256..262) == Some(b"\0ustar");
    let kind = NOT_TEXT.iter().find(|(mark, _)| start.starts_with(mark)).map(|&(_, kind)| kind);
    if let Some(kind) = kind.or(is_tar.then_some("a tar archive; unpack it")) {
        return Err(io::Error::new(io::ErrorKind::InvalidData, format!("it seems to be {kind}")));
    }
    // The decoder waits for three bytes, which is more than a feed's first line may have.
    if start.first().is_none_or(u8::is_ascii) {
        return Ok(Box::new(bytes));
    }
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
}

/// `bytes`, unless they are gzip that holds more than `limit`. Such bytes are held in memory while
/// they are measured, so that they are refused before their content fills the memory.
pub(super) fn within<'a>(
    bytes: impl Read + 'a,
    limit: u64,
) -> io::Result<Option<Box<dyn Read + 'a>>> {
    let mut bytes = BufReader::new(bytes);
    if bytes.fill_buf()?.first() != Some(&GZIP) {
        return Ok(Some(Box::new(bytes)));
    }
    let mut packed = Vec::new();
    let size = bytes.take(limit + 1).read_to_end(&mut packed)? as u64;
    let mut unpacked = MultiGzDecoder::new(&packed[..]).take(limit + 1);
    let fits = size <= limit / BEST_PACKING
        || size <= limit && io::copy(&mut unpacked, &mut io::sink())? <= limit;
    Ok(fits.then(|| Box::new(io::Cursor::new(packed)) as _))
}

#[cfg(test)]
mod tests {
    use std::io::{Seek, Write};

    use super::*;

    #[test]
    fn a_gzip_file_is_measured_unpacked_and_can_be_read_afterwards() {
        let mut file = tempfile::tempfile().unwrap();
        for _ in 0..2 {
            let mut member = flate2::write::GzEncoder::new(&file, flate2::Compression::best());
            member.write_all(&[b'a'; 50_000]).and_then(|()| member.try_finish()).unwrap();
        }
        file.rewind().unwrap();
        assert!(within(&file, 99_999).unwrap().is_none());
        file.rewind().unwrap();
        let file = within(file, 100_000).unwrap().unwrap();
        assert_eq!(io::copy(&mut decode(file).unwrap(), &mut io::sink()).unwrap(), 100_000);
    }
}
