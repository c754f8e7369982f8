//! Turns a sheet of a workbook into CSV, with a line for each of its rows.

use std::io::{self, Cursor, Read};

use calamine::{Data, Reader, SheetVisible, Sheets};

use crate::error::{Fix, quoted};
use crate::{Error, Result, limits};

/// The first bytes of xlsx, xlsb and ods, which are zip archives, and those of xls.
pub(super) const MARKS: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];

/// The CSV of the sheet of `bytes` that is called `sheet`, or else of the one with most rows.
pub(super) fn as_csv(name: &str, bytes: &[u8], sheet: Option<&str>) -> Result<Vec<u8>> {
    let too_large = || {
        let limit = limits::WORKBOOK_BYTES >> 20;
        Error::Data(format!(
            "{name} unpacks to more than the limit of {limit} MiB for a workbook; save its sheet as CSV"
        ))
    };
    if unpacks_past(bytes, limits::WORKBOOK_BYTES) {
        return Err(too_large());
    }
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| {
        Error::Data(format!(
            "{name} is an archive or a damaged workbook; unpack it, as with `unzip -p FILE > events.csv`, or save it as CSV"
        ))
    })?;
    let is_wanted = |it: &&calamine::Sheet| {
        sheet.map_or(it.visible == SheetVisible::Visible, |sheet| {
            it.name.to_lowercase() == sheet.to_lowercase()
        })
    };
    let wanted =
        Vec::from_iter(book.sheets_metadata().iter().filter(is_wanted).map(|it| it.name.clone()));
    let (mut sheets, mut room) = (Vec::new(), limits::WORKBOOK_BYTES as usize);
    for sheet in wanted {
        let mut csv = Csv { room, ..Csv::default() };
        csv.add_sheet(&mut book, &sheet).map_err(|cause| {
            Error::Data(format!(
                "{name}: cannot read the sheet {}: {cause}; save it as CSV",
                quoted(&sheet)
            ))
        })?;
        room = room.checked_sub(csv.text.len()).filter(|&left| left > 0).ok_or_else(too_large)?;
        sheets.push((sheet, csv));
    }
    sheets.sort_by_key(|(_, csv)| std::cmp::Reverse(csv.row));
    let Some((_, largest)) = sheets.first() else {
        let names = crate::error::listed(&book.sheet_names());
        return Err(Error::Setting(format!(
            "{name} has no such sheet; set --sheet to one of {names}"
        )));
    };
    let alike = Vec::from_iter(
        sheets.iter().filter(|(_, csv)| csv.row > 0 && csv.first_line() == largest.first_line()),
    );
    if alike.len() > 1 {
        let fixes = alike.iter().map(|(sheet, _)| Fix::new("sheet", sheet, "to read that one"));
        return Err(Error::unclear(name, 1, "several sheets have the same header", fixes));
    }
    Ok(sheets.swap_remove(0).1.text)
}

/// Whether `bytes` are a zip archive that holds more than `limit`, by what it claims or by unpacking it.
fn unpacks_past(bytes: &[u8], limit: u64) -> bool {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else { return false };
    let (mut claimed, mut found) = (0u64, 0);
    for index in 0..archive.len() {
        let Ok(file) = archive.by_index(index) else { continue };
        claimed = claimed.saturating_add(file.size());
        if claimed <= limit && bytes.len() as u64 > limit / super::decode::BEST_PACKING {
            let mut counted = file.take(limit + 1 - found);
            let _ = io::copy(&mut counted, &mut io::sink());
            found = limit + 1 - counted.limit();
        }
        if claimed.max(found) > limit {
            return true;
        }
    }
    false
}

#[derive(Default)]
struct Csv {
    text: Vec<u8>,
    /// Nothing more is written once the text is this long.
    room: usize,
    /// The place of the latest cell, and the last column that a row has had.
    row: u32,
    column: u32,
    widest: u32,
}

impl Csv {
    fn add_sheet(
        &mut self,
        book: &mut Sheets<Cursor<&[u8]>>,
        sheet: &str,
    ) -> Result<(), calamine::Error> {
        if let Sheets::Xlsx(book) = book {
            // Unlike a range, this holds no cell that the sheet leaves out.
            let mut cells = match book.worksheet_cells_reader(sheet) {
                Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(()),
                cells => cells?,
            };
            while let Some(cell) = cells.next_cell()? {
                self.add(cell.get_position(), &cell.get_value().clone().into());
            }
        } else {
            let range = book.worksheet_range(sheet)?;
            let (top, left) = range.start().unwrap_or_default();
            range.used_cells().for_each(|(row, column, cell)| {
                self.add((top + row as u32, left + column as u32), cell)
            });
        }
        self.end_row();
        Ok(())
    }

    fn add(&mut self, (row, column): (u32, u32), cell: &Data) {
        let text = match cell {
            Data::Empty => return,
            Data::DateTime(time) if time.is_datetime() => {
                let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
                let date = if time.as_f64() < 1.0 {
                    String::new()
                } else {
                    format!("{year:04}-{month:02}-{day:02} ")
                };
                let clock = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
                (date + clock.trim_end_matches(".000")).trim_end_matches(" 00:00:00").to_owned()
            }
            Data::DateTime(duration) => (duration.as_f64() * 86_400.0).to_string(),
            Data::Bool(truth) => truth.to_string().to_uppercase(),
            other => other.to_string(),
        };
        if row > self.row {
            self.end_row();
            self.repeat(b'\n', row - self.row);
            (self.row, self.column) = (row, 0);
        }
        self.repeat(b',', column.saturating_sub(self.column));
        (self.column, self.widest) = (column, self.widest.max(column));
        if self.text.len() < self.room {
            self.text.extend(
                format!("\"{}\"", text.replace('"', "\"\"").replace(['\n', '\r'], " ")).bytes(),
            );
        }
    }

    /// Pads the row, since a workbook leaves out blank cells.
    fn end_row(&mut self) {
        self.repeat(b',', self.widest - self.column);
    }

    fn repeat(&mut self, byte: u8, count: u32) {
        self.text
            .resize(self.text.len().max((self.text.len() + count as usize).min(self.room)), byte);
    }

    fn first_line(&self) -> Option<&[u8]> {
        self.text.split(|&byte| byte == b'\n').find(|line| line.contains(&b'"'))
    }
}
