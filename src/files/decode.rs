//! Turns the bytes of a file into UTF-8: unpacks gzip, and follows a byte order mark or an encoding.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::GzDecoder;

/// The first byte of gzip. It is a control character, so no text starts with it.
const GZIP: u8 = 0x1f;

/// The most bytes that deflate can pack into one.
pub(super) const BEST_PACKING: u64 = 1032;

/// How files start that other programs have to unpack, and a command that does.
const PACKED: [(&[u8], &str); 4] = [
    (b"BZh9", "packed by bzip2; unpack it with `bzip2 -dk FILE`"),
    (b"\xfd7zXZ", "packed by xz; unpack it with `xz -dk FILE`"),
    (b"\x28\xb5\x2f\xfd", "packed by zstd; unpack it with `zstd -d FILE`"),
    (
        b"PAR1\x15",
        "Parquet; give `pandas.read_parquet(FILE)` to the Python package, or save that with `.to_csv(\"events.csv\", index=False)`",
    ),
];

/// The encoding with this name in the WHATWG's standard.
pub(crate) fn encoding(name: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(name.replace("latin-", "latin").as_bytes())
}

/// `bytes` without any gzip. This waits for the first of them.
pub(super) fn unpacked<'a>(bytes: impl Read + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    let mut bytes = BufReader::with_capacity(1 << 16, bytes);
    if bytes.fill_buf()?.first() == Some(&GZIP) {
        return Ok(Box::new(BufReader::with_capacity(1 << 16, Gzip(Some(GzDecoder::new(bytes))))));
    }
    Ok(Box::new(bytes))
}

/// `bytes` as UTF-8, from the encoding that is `named` here or in an XML declaration.
pub(super) fn as_utf8<'a>(
    mut bytes: impl BufRead + 'a,
    named: Option<&str>,
) -> io::Result<Box<dyn Read + 'a>> {
    let start = bytes.fill_buf()?;
    if let Some((_, kind)) = PACKED.iter().find(|(mark, _)| start.starts_with(mark)) {
        return Err(io::Error::new(io::ErrorKind::InvalidData, format!("it seems to be {kind}")));
    }
    let encoding =
        named.and_then(encoding).or_else(|| declared(start)).filter(|&it| it != encoding_rs::UTF_8);
    // The decoder waits for three bytes, which is more than a feed's first line may have.
    if encoding.is_none() && start.first().is_none_or(u8::is_ascii) {
        return Ok(Box::new(bytes));
    }
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(Box::new(
        decoder
            .encoding(encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes),
    ))
}

/// The encoding in the XML declaration that `start` begins with. One that can be read so is not UTF-16.
fn declared(start: &[u8]) -> Option<&'static Encoding> {
    let Ok(quick_xml::events::Event::Decl(declaration)) =
        quick_xml::Reader::from_reader(start).read_event()
    else {
        return None;
    };
    encoding(&declaration.encoding()?.ok()?).map(Encoding::output_encoding)
}

/// The members of a gzip file in turn. As for `gzip` itself, zeros may follow them, which tapes add.
struct Gzip<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let rest = member.get_mut();
            while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                rest.consume(zeros);
            }
            let goes_on = !rest.fill_buf()?.is_empty();
            self.0 =
                self.0.take().filter(|_| goes_on).map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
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
    let mut unpacked = Gzip(Some(GzDecoder::new(&packed[..]))).take(limit + 1);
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
        assert_eq!(io::copy(&mut unpacked(file).unwrap(), &mut io::sink()).unwrap(), 100_000);
    }
}
