//! One spelling for each place that C can spell in several ways, so that a seed which was read from text finds its inputs.

/// Past this, the rest of a name is taken as it stands.
const DEEPEST: usize = 64;
const QUALIFIERS: [&str; 2] = ["const", "volatile"];

/// `*p` and `p->a` become `p[0]` and `p[0].a`, and a cast follows its operand: `p<int*>`. No space is left.
pub fn normal_spelling(name: &str) -> String {
    let mut reader = Reader { rest: name, depth: 0 };
    reader.sum().0 + reader.rest
}

struct Reader<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Reader<'a> {
    /// Up to a bracket that closes, with whether it has an operator.
    fn sum(&mut self) -> (String, bool) {
        let (mut text, mut has_operator) = (self.operand(), false);
        while let Some(sign) = self.rest.trim_start().chars().next().filter(|it| *it != ')') {
            self.rest = &self.rest.trim_start()[sign.len_utf8()..];
            text.push(sign);
            text += &self.operand();
            has_operator = true;
        }
        (text, has_operator)
    }

    fn operand(&mut self) -> String {
        if self.depth >= DEEPEST {
            return std::mem::take(&mut self.rest).to_owned();
        }
        self.depth += 1;
        let text = if self.take("*") {
            let inner = self.operand();
            let place = inner.strip_prefix('&').and_then(|it| it.strip_suffix('>')?.rsplit_once('<'));
            place.map_or_else(|| format!("{inner}[0]"), |(place, _)| place.to_owned())
        } else if self.take("&") {
            let inner = self.operand();
            inner.strip_suffix("[0]").map_or_else(|| format!("&{inner}"), str::to_owned)
        } else if let Some(ty) = self.cast() {
            self.operand() + &if ty == "void*" { String::new() } else { format!("<{ty}>") }
        } else {
            self.postfix()
        };
        self.depth -= 1;
        text
    }

    /// One to a pointer.
    fn cast(&mut self) -> Option<String> {
        let inside = self.rest.strip_prefix('(')?;
        let ty = &inside[..inside.find([')', '('])?];
        self.rest = inside[ty.len()..].strip_prefix(')').filter(|_| ty.trim_end().ends_with('*'))?;
        Some(ty.replace('*', " * ").split_whitespace().filter(|it| !QUALIFIERS.contains(it)).collect())
    }

    fn postfix(&mut self) -> String {
        let mut text = String::new();
        if self.take("(") {
            let (inner, has_operator) = self.sum();
            self.take(")");
            text = if has_operator { format!("({inner})") } else { inner };
        }
        loop {
            let word = self.span(|it| it.is_alphanumeric() || "_$.#:@".contains(it));
            text += word;
            if self.take("->") {
                text += "[0].";
            } else if self.take("'") {
                // A prime only tells two reads of one place apart in a condition.
            } else if self.take("()") {
                text += "()";
            } else if self.take("<") {
                text += &format!("<{}>", self.span(|it| it != '>'));
                self.take(">");
            } else if self.take("[") {
                text += &format!("[{}]", self.span(|it| it != ']').replace(' ', ""));
                self.take("]");
            } else if word.is_empty() {
                return text;
            }
        }
    }

    fn take(&mut self, start: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn span(&mut self, holds: impl Fn(char) -> bool) -> &'a str {
        let start;
        (start, self.rest) = self.rest.split_at(self.rest.find(|it| !holds(it)).unwrap_or(self.rest.len()));
        start
    }
}

#[cfg(test)]
mod tests {
    use super::normal_spelling;

    #[test]
    fn only_spellings_of_one_place_agree() {
        let places: [&[&str]; 7] = [
            &["p->a", "(*p).a", "p[0].a"],
            &["*out == NULL", "out[0]==NULL"],
            &["out == NULL"],
            &["((const T *)p)->q[1]", "((T*)(void *)&(*p))[0].q[1]"],
            &["((T *)p->q)[1]"],
            &["((int *)((char *)p + 4))[-1]"],
            &["*(int *)&p[1].a", "p[1].a"],
        ];
        for (index, own) in places.iter().enumerate() {
            for (other, theirs) in places.iter().enumerate() {
                assert!(
                    own.iter()
                        .all(|it| (normal_spelling(it) == normal_spelling(theirs[0])) == (index == other))
                );
            }
        }
    }
}
