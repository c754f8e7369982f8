//! XES (IEEE 1849) as a table of events. An event's attribute `KEY` is the column `KEY`, and that
//! of its trace is `case:KEY`. Attributes within attributes are not read.

use std::collections::{BTreeSet, VecDeque};
use std::io::{self, BufRead, Read};
use std::ops::Range;

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::table::{Group, Keys, Table};
use crate::error::quoted;
use crate::sample::{Texts, check_size};
use crate::{Error, Result, Source, limits};

/// The names that the standard gives the id of a trace, and the symbol and the time of an event.
pub(crate) const ID: &str = "case:concept:name";
pub(crate) const SYMBOL: &str = "concept:name";
pub(crate) const TIME: &str = "time:timestamp";

/// What the column of a trace's attribute starts with.
pub(crate) const OF_TRACE: &str = "case:";

/// The header has the attributes of the first traces, which together have about this number of
/// events. In a feed, it has only those of the first trace with an event.
const HEADER_EVENTS: usize = 500;

/// The events of a file. It holds a trace at a time, whose attributes may follow its events.
pub(crate) struct Xes<'a> {
    parser: Parser<'a>,
    keys: Keys,
    /// The current trace, and those that were read for the header.
    trace: Trace,
    ahead: VecDeque<Trace>,
    /// The traces up to the current one, and its rows up to the current one.
    traces: usize,
    rows: usize,
    /// For each column, the position of the current row's attribute.
    cells: Vec<Option<usize>>,
    /// The keys of the file's classifier, if by the first traces it tells more events apart than their names.
    classifier: Option<Vec<String>>,
}

#[derive(Default)]
struct Trace {
    line: usize,
    /// The columns and values of all attributes, its own and those of its events.
    keys: Texts,
    values: Texts,
    own: Vec<usize>,
    /// The line of each event, and its attributes.
    events: Vec<(usize, Range<usize>)>,
}

impl<'a> Xes<'a> {
    pub(crate) fn open(source: Source<'a>) -> Result<Self> {
        let wanted = if source.is_live() { 1 } else { HEADER_EVENTS };
        let (mut parser, mut ahead, mut events) = (Parser::new(source), VecDeque::new(), 0);
        while events < wanted
            && ahead.len() < HEADER_EVENTS
            && let Some(trace) = parser.next_trace()?
        {
            events += trace.events.len();
            ahead.push_back(trace);
        }
        let (keys, trace, cells) = Default::default();
        let mut table = Self {
            parser,
            keys,
            trace,
            ahead: VecDeque::new(),
            traces: 0,
            rows: 0,
            cells,
            classifier: None,
        };
        for key in ahead.iter().flat_map(|trace| trace.keys.iter()) {
            table.add_column(key);
        }
        if ahead.iter().all(|trace| trace.events.is_empty()) {
            table.add_column(SYMBOL);
        }
        let kinds = |keys: &[String]| {
            let events = ahead
                .iter()
                .flat_map(|trace| trace.events.iter().map(move |event| (trace, event.1.clone())));
            let value = |trace: &Trace, mut own: Range<usize>, key: &str| {
                own.find(|&at| trace.keys.get(at) == key).map(|at| trace.values.get(at).to_owned())
            };
            BTreeSet::from_iter(events.map(|(trace, own)| {
                Vec::from_iter(keys.iter().map(|key| value(trace, own.clone(), key)))
            }))
            .len()
        };
        let classifier =
            table.parser.classifier.take().filter(|keys| kinds(keys) > kinds(&[SYMBOL.to_owned()]));
        Ok(Self { ahead, classifier, ..table })
    }
}

impl Table for Xes<'_> {
    fn name(&self) -> &str {
        &self.parser.name
    }

    fn header(&self) -> &[String] {
        self.keys.names()
    }

    fn add_column(&mut self, name: &str) -> Option<usize> {
        Some(self.keys.add(name, &mut self.cells))
    }

    fn advance(&mut self) -> Result<bool> {
        if self.rows >= self.trace.events.len() {
            let next =
                self.ahead.pop_front().map(Ok).or_else(|| self.parser.next_trace().transpose());
            let Some(trace) = next.transpose()? else { return Ok(false) };
            (self.trace, self.traces, self.rows) = (trace, self.traces + 1, 0);
        }
        let Self { trace, keys, cells, .. } = self;
        let of_event = trace.events.get(self.rows).map_or(0..0, |(_, range)| range.clone());
        cells.fill(None);
        for position in trace.own.iter().copied().chain(of_event) {
            let key = trace.keys.get(position);
            // A column that was added by name may be meant for an attribute of the trace.
            let column = keys.column(key).or_else(|| keys.column(key.strip_prefix(OF_TRACE)?));
            column.into_iter().for_each(|column| cells[column] = Some(position));
        }
        self.rows += 1;
        Ok(true)
    }

    fn line(&self) -> usize {
        let event = self.rows.checked_sub(1).and_then(|row| self.trace.events.get(row));
        event.map_or(self.trace.line, |&(line, _)| line)
    }

    fn cell(&self, column: usize) -> &str {
        self.cells[column].map_or("", |position| self.trace.values.get(position))
    }

    fn classifier(&self) -> Option<&[String]> {
        self.classifier.as_deref()
    }

    fn group(&self) -> Option<Group> {
        let (line, is_empty) = (self.trace.line, self.trace.events.is_empty());
        let is_last = self.rows >= self.trace.events.len();
        Some(Group { number: self.traces.saturating_sub(1), line, is_empty, is_last })
    }
}

/// The elements that matter, by what they stand in.
#[derive(Clone, Copy, PartialEq)]
enum Element {
    Log,
    Trace,
    Event,
    Other,
}

struct Parser<'a> {
    name: String,
    xml: quick_xml::Reader<Bytes<'a>>,
    buffer: Vec<u8>,
    /// The elements that are open.
    open: Vec<Element>,
    /// The keys of the first classifier, which says what makes an event's kind.
    classifier: Option<Vec<String>>,
}

impl<'a> Parser<'a> {
    fn new(source: Source<'a>) -> Self {
        let name = source.name().to_owned();
        let mut xml = quick_xml::Reader::from_reader(Bytes { source, in_item: 0, failure: None });
        xml.config_mut().expand_empty_elements = true;
        Self { name, xml, buffer: Vec::new(), open: Vec::new(), classifier: None }
    }

    fn next_trace(&mut self) -> Result<Option<Trace>> {
        let Self { name, xml, buffer, open, classifier } = self;
        let (mut trace, is_live) = (Trace::default(), xml.get_ref().source.is_live());
        loop {
            buffer.clear();
            xml.get_mut().in_item = 0;
            let line = xml.get_mut().source.number() + 1;
            let fault = |message: String| Error::at(name, line, message);
            match xml.read_event_into(buffer) {
                Ok(Event::Start(_)) if open.len() >= limits::NESTING => {
                    let limit = limits::NESTING;
                    return Err(fault(format!(
                        "this is nested past the limit of {limit} levels; flatten it"
                    )));
                }
                Ok(Event::Start(tag)) => {
                    if open.len() == 1
                        && classifier.is_none()
                        && tag.local_name().into_inner() == "classifier"
                    {
                        *classifier = classifier_keys(&tag);
                    }
                    open.push(trace.enter(open.last().copied(), &tag, line).map_err(fault)?);
                    check_size(name, trace.events.len())?;
                    if is_live && trace.bytes() > limits::OPEN_BYTES {
                        let limit = limits::OPEN_BYTES >> 20;
                        return Err(fault(format!(
                            "this trace is past the limit of {limit} MiB for a feed; use \
                             `mergeforest learn`"
                        )));
                    }
                }
                Ok(Event::End(_)) if open.pop() == Some(Element::Trace) => return Ok(Some(trace)),
                Ok(Event::DocType(_)) => {
                    return Err(fault(
                        "XES has no DOCTYPE, and entities are never expanded; remove it".to_owned(),
                    ));
                }
                Ok(Event::Eof) if open.is_empty() => return Ok(None),
                Ok(Event::Eof) => {
                    return Err(fault(
                        "the file ends before </log>, so it was cut short; export it again"
                            .to_owned(),
                    ));
                }
                Ok(_) => {}
                Err(cause) => {
                    return Err(xml
                        .get_mut()
                        .failure
                        .take()
                        .unwrap_or_else(|| fault(not_xml(&cause))));
                }
            }
        }
    }
}

impl Trace {
    /// About how much memory it takes.
    fn bytes(&self) -> usize {
        let numbers = 3 * (self.keys.len() + self.events.len());
        self.keys.bytes() + self.values.bytes() + numbers * size_of::<usize>()
    }

    /// Takes in a `tag` that opens on `line` within `parent`, and says what it is.
    fn enter(
        &mut self,
        parent: Option<Element>,
        tag: &BytesStart<'_>,
        line: usize,
    ) -> Result<Element, String> {
        let next = self.keys.len();
        match (parent, tag.local_name().into_inner()) {
            (None, "log") => return Ok(Element::Log),
            (None, root) => {
                return Err(format!(
                    "this seems to be XML, but its root is {} where XES has `log`; export the \
                     events as XES or CSV",
                    quoted(root)
                ));
            }
            (Some(Element::Log), "trace") => {
                self.line = line;
                return Ok(Element::Trace);
            }
            (Some(Element::Trace), "event") => {
                self.events.push((line, next..next));
                return Ok(Element::Event);
            }
            (Some(_), misplaced @ ("trace" | "event")) => {
                return Err(format!(
                    "this {misplaced} is out of place; put each event in a trace, and each trace in \
                     the log"
                ));
            }
            (Some(Element::Trace), _) if self.add_attribute(tag, OF_TRACE)? => self.own.push(next),
            (Some(Element::Event), _) if self.add_attribute(tag, "")? => {
                self.events.last_mut().into_iter().for_each(|(_, range)| range.end += 1);
            }
            _ => {}
        }
        Ok(Element::Other)
    }

    /// Adds the attribute in `tag`, and says whether it is one: a list has no value.
    fn add_attribute(&mut self, tag: &BytesStart<'_>, prefix: &str) -> Result<bool, String> {
        let (mut key, mut value) = (None, None);
        for part in tag.attributes().with_checks(false) {
            let part = part.map_err(|cause| not_xml(&cause))?;
            let place = match part.key.into_inner() {
                "key" => &mut key,
                "value" => &mut value,
                _ => continue,
            };
            *place = Some(part.normalized_value(XmlVersion::Implicit1_0).map_err(|c| not_xml(&c))?);
        }
        let (Some(key), Some(value)) = (key, value) else { return Ok(false) };
        self.keys.push_parts(&[prefix, &key]);
        self.values.push(value.trim());
        Ok(true)
    }
}

/// The keys of a classifier's `tag`. Blanks part them, and one that has a blank stands in single quotes.
fn classifier_keys(tag: &BytesStart<'_>) -> Option<Vec<String>> {
    let keys =
        tag.try_get_attribute("keys").ok()??.normalized_value(XmlVersion::Implicit1_0).ok()?;
    let parts = keys
        .split('\'')
        .enumerate()
        .flat_map(|(place, part)| part.split(if place % 2 == 0 { ' ' } else { '\'' }));
    Some(parts.filter(|key| !key.is_empty()).map(str::to_owned).collect())
}

fn not_xml(cause: &dyn std::error::Error) -> String {
    let deepest = std::iter::successors(Some(cause), |cause| cause.source()).last();
    let cause = quoted(&deepest.unwrap_or(cause).to_string());
    format!("this is not well-formed XML in UTF-8, as the parser says {cause}; correct it")
}

/// A source as the XML parser reads it. That holds a whole tag or text in memory, so their size is
/// limited as that of a line is.
struct Bytes<'a> {
    source: Source<'a>,
    /// The bytes read of the current tag or text.
    in_item: usize,
    /// Why reading failed, which the parser would only pass on as text.
    failure: Option<Error>,
}

impl BufRead for Bytes<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let (limit, line) = (self.source.longest(), self.source.number() + 1);
        let unread = if self.in_item > limit {
            let message =
                format!("this tag or text is longer than the limit of {} MiB", limit >> 20);
            Err(Error::at(self.source.name(), line, message))
        } else {
            self.source.unread()
        };
        unread.map_err(|failure| {
            self.failure = Some(failure);
            io::ErrorKind::Other.into()
        })
    }

    fn consume(&mut self, bytes: usize) {
        self.in_item += bytes;
        self.source.consume(bytes);
    }
}

impl Read for Bytes<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.fill_buf()?.read(buffer)?;
        self.consume(read);
        Ok(read)
    }
}
