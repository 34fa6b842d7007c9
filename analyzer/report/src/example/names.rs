//! What the source calls numbers and addresses: its flags, codes and registers.

use std::borrow::Cow;
use std::sync::Arc;

use pathlens_ir::{
    ConstantRole, Function, Instruction, NamedConstant, Operand, Program, Span, SymbolRef, digest_of,
};
use rustc_hash::FxHashMap;

/// The nearest of a function's callees lend it their names.
const MOST_FUNCTIONS: usize = 64;
const LONGEST_NAME: usize = 40;
/// From 1 on. Every C library that pathlens knows agrees on these.
const ERRORS: &str = "EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN ENOMEM EACCES EFAULT ENOTBLK EBUSY \
    EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY ETXTBSY EFBIG ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM ERANGE";

/// The subject of a function's result.
pub(super) const RESULT: &str = "return";

/// The names that one function and its callees use.
#[derive(Default)]
pub(super) struct Names {
    /// By subject, where that of a member starts with a dot.
    constants: FxHashMap<String, Vec<(String, i128, ConstantRole)>>,
    registers: FxHashMap<u128, String>,
    /// Of those, and of what else the function's text lends to an example.
    pub(super) digest: u64,
}

impl Names {
    pub(super) fn of(program: &Program, function: SymbolRef) -> Arc<Self> {
        program.remembered(function, || {
            let mut names = Self::default();
            let bodies =
                program.closure(function).into_iter().filter_map(|at| Some((at, program.function(at)?)));
            for (at, body) in bodies.take(MOST_FUNCTIONS) {
                let file = |span: Span| &*program.unit(at).file(span.file).text;
                body.source.constants.iter().for_each(|it| names.add_constant(it, at == function, file));
                names.add_registers(body, |span| text(file(span), span));
            }
            let setup = Vec::from_iter(program.function(function).into_iter().flat_map(|it| it.setup()));
            let tables = (Vec::from_iter(&names.constants), Vec::from_iter(&names.registers));
            Self { digest: digest_of((&program.symbol(function).name, setup, tables)) as u64, ..names }
        })
    }

    /// `subject` is the C expression that holds the number, or the function that is given it at `position`.
    pub(super) fn number(&self, subject: &str, position: Option<usize>, value: i128) -> Option<String> {
        let subject =
            Some(subject).filter(|it| it.ends_with("errno") || !self.constants.is_empty()).map(last_part)?;
        let subject = if subject == ".errno" { "errno" } else { subject };
        let known = self.constants.get(&subject.replace('>', "."));
        let fits = |role: ConstantRole| {
            position
                .map_or(!matches!(role, ConstantRole::Argument(_)), |it| role == ConstantRole::Argument(it))
        };
        let known = || known.into_iter().flatten().filter(|(.., role)| fits(*role));
        let error =
            || ERRORS.split_whitespace().nth(usize::try_from(value - 1).ok().filter(|_| subject == "errno")?);
        let whole = known().find(|(_, own, _)| *own == value).map(|(name, ..)| &**name).or_else(error);
        let flags =
            known().filter(|(.., role)| *role != ConstantRole::Value).map(|(name, bits, _)| (&**name, *bits));
        whole.map(str::to_owned).or_else(|| as_flags(value, flags))
    }

    /// `*(uint32_t *)0x40005000#2` is `UART->CR#2`.
    pub(super) fn place<'a>(&self, name: &'a str) -> Cow<'a, str> {
        let register = || {
            let digits = name.strip_prefix("*(")?.split_once("*)0x")?.1;
            let (address, count) = digits.split_at(digits.find('#').unwrap_or(digits.len()));
            Some(format!("{}{count}", self.registers.get(&u128::from_str_radix(address, 16).ok()?)?))
        };
        register().map_or(Cow::Borrowed(name), Cow::Owned)
    }

    /// A callee's own variables and results are not the function's.
    fn add_constant<'a>(&mut self, constant: &NamedConstant, is_own: bool, file: impl Fn(Span) -> &'a str) {
        let NamedConstant { name, value, subject, role } = *constant;
        let before = file(subject).get(..subject.start as usize).unwrap_or_default();
        let (name, subject, is_member) = (
            text(file(name), name),
            text(file(subject), subject),
            before.ends_with('.') || before.ends_with("->"),
        );
        let is_shared = is_member || subject == "errno" || matches!(role, ConstantRole::Argument(_));
        if is_identifier(name) && name != "NULL" && is_identifier(subject) && (is_own || is_shared) {
            let known =
                self.constants.entry(format!("{}{subject}", if is_member { "." } else { "" })).or_default();
            let entry = (name.to_owned(), value, role);
            known.extend((!known.contains(&entry)).then_some(entry));
        }
    }

    fn add_registers<'a>(&mut self, body: &Function, text: impl Fn(Span) -> &'a str) {
        let mut addresses = FxHashMap::default();
        for (instruction, origin) in body.blocks.iter().flat_map(|block| &block.instructions) {
            let fixed = |operand: &Operand| match operand {
                Operand::Constant(address) => Some(*address),
                Operand::Register(register) => *addresses.get(register)?,
                _ => None,
            };
            let result = match instruction {
                Instruction::Offset { base, index: Operand::Constant(index), scale, .. } => {
                    fixed(base).map(|it| it.wrapping_add(index.wrapping_mul(*scale as u128)))
                }
                Instruction::Copy { value, .. } | Instruction::Convert { value, .. } => fixed(value),
                Instruction::Load { address, .. } | Instruction::Store { address, .. } => {
                    // A store has the place of its whole assignment.
                    let place = text(body.source.span_of(*origin)).split('=').next().unwrap_or_default();
                    let place = place.trim_end_matches(|it: char| !is_in_word(it) && it != ']');
                    let is_named = place.len() <= LONGEST_NAME && !place.contains([' ', '(', '*']);
                    self.registers
                        .extend(fixed(address).filter(|_| is_named).map(|it| (it, place.to_owned())));
                    None
                }
                _ => None,
            };
            addresses.extend(instruction.result().map(|to| (to, result)));
        }
    }
}

/// `A | B`, with any bits that have no name as a number. `None` if none has one.
pub(super) fn as_flags<'a>(value: i128, flags: impl Iterator<Item = (&'a str, i128)>) -> Option<String> {
    let (mut rest, mut parts) = (Some(value).filter(|it| *it > 0)?, vec![]);
    for (name, bit) in flags.filter(|(_, bit)| bit.count_ones() == 1) {
        parts.extend((rest & bit != 0).then(|| name.to_owned()));
        rest &= !bit;
    }
    parts.first()?;
    parts.extend((rest != 0).then(|| format!("{rest:#x}")));
    Some(parts.join(" | "))
}

/// The name that a C expression ends in, with the `.` or the `>` before it.
pub(super) fn last_part(expression: &str) -> &str {
    let expression =
        expression.trim_end_matches(|it: char| it.is_ascii_digit()).strip_suffix('#').unwrap_or(expression);
    let rest = expression.trim_end_matches(is_in_word);
    &expression[rest.len() - usize::from(rest.ends_with(['.', '>']))..]
}

pub(super) fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn is_identifier(text: &str) -> bool {
    text.len() <= LONGEST_NAME
        && text.starts_with(|it: char| !it.is_ascii_digit())
        && text.chars().all(is_in_word)
}

fn text(file: &str, span: Span) -> &str {
    file.get(span.start as usize..span.end as usize).unwrap_or_default()
}
