//! Just enough of a WGSL lexer to measure a source before naga parses it.

/// A token and its offset.
pub(super) type Token<'a> = (usize, &'a str);

/// Words, numbers and punctuation, without blanks and comments.
#[derive(Clone)]
pub(super) struct Tokens<'a> {
    pub source: &'a str,
    pub at: usize,
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let ends_line = |c| matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
        let is_blank = |c| matches!(c, ' ' | '\t' | '\u{200e}' | '\u{200f}') || ends_line(c);
        let in_word =
            |c: char| c == '_' || c.is_ascii_alphanumeric() || !(c.is_ascii() || is_blank(c));
        loop {
            let (at, rest) = (self.at, &self.source[self.at..]);
            let first = rest.chars().next()?;
            let until = |stop: &dyn Fn(char) -> bool| rest.find(stop).unwrap_or(rest.len());
            let (length, is_token) = match rest.as_bytes() {
                [b'/', b'/', ..] => (until(&ends_line), false),
                [b'/', b'*', ..] => (block_comment(rest.as_bytes()), false),
                [b'<', b'<' | b'=', ..]
                | [b'&', b'&', ..]
                | [b'|', b'|', ..]
                | [b'=' | b'!', b'=', ..] => (2, true),
                [b'0'..=b'9', ..] => (
                    rest.find(|c: char| !in_word(c))
                        .map_or(rest.len(), |end| end + usize::from(rest[end..].starts_with('.'))),
                    true,
                ),
                _ if is_blank(first) => (until(&|c| !is_blank(c)), false),
                _ if in_word(first) => (until(&|c| !in_word(c)), true),
                _ => (1, true),
            };
            self.at += length;
            if is_token {
                return Some((at, &rest[..length]));
            }
        }
    }
}

/// The length of the comment that `text` starts with. Such comments nest.
fn block_comment(text: &[u8]) -> usize {
    let (mut open, mut at) = (1, 2);
    while open > 0 && at < text.len() {
        match text[at..] {
            [b'/', b'*', ..] => (open, at) = (open + 1, at + 2),
            [b'*', b'/', ..] => (open, at) = (open - 1, at + 2),
            _ => at += 1,
        }
    }
    at
}
