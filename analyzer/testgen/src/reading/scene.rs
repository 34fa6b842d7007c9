//! The calls with which a test builds its state.

use std::iter::Peekable;

use pathlens_ir::{Program, Scalar, SymbolRef, TypeRef};
use pathlens_search::scene::{Act, Argument, Buffer, Deed, Inner, Link, Variable, Yield};
use pathlens_search::{Datum, Scene, can_be_invented, invent_lengths, placed_members};

use super::last_call;
use super::statements::{Expectation, check, is_expectation};
use super::syntax::{
    Call, Declaration, assignment, call, counted, declaration, flattened, number, statement, string, uncast,
};
use crate::fakes::FAKE;
use crate::tokens::tokens;

const LARGEST_BUFFER: usize = 1 << 20;
const MOST_LINKS: usize = 16;

struct Reader<'a> {
    program: &'a Program,
    declared: Vec<Declaration<'a>>,
    /// By their numbers.
    variables: Vec<&'a str>,
    acts: Vec<Act>,
    /// The declared names whose parts are assigned. They can only be those of invented objects.
    assigned: Vec<&'a str>,
}

/// The scene of some statements that end with the function's call, and the name of each of its variables.
pub(crate) fn scene_of(
    program: &Program,
    function: SymbolRef,
    lines: &[String],
) -> Option<(Scene, Vec<(Variable, String)>)> {
    let (position, last) = last_call(lines, &program.symbol(function).name)?;
    let mut reader = Reader { program, declared: vec![], variables: vec![], acts: vec![], assigned: vec![] };
    let is_aside = |line: &&str| {
        is_expectation(line)
            || line.is_empty()
            || line.starts_with("pl_")
            || (line.starts_with("PL_") && !line.starts_with("PL_CHECK"))
    };
    let mut rest = lines[..position].iter().map(|it| statement(it)).filter(|it| !is_aside(it)).peekable();
    while let Some(line) = rest.next() {
        reader.take(line, &mut rest)?;
    }
    reader.add_call(&last, "", None, |_, _| Some(Yield::Dropped))?;
    let Reader { variables, mut acts, .. } = reader;
    // The function's own handle is the one that a scene is about.
    let subject = acts
        .last()?
        .arguments
        .iter()
        .find_map(|it| if let Argument::Handle(own) = it { Some(own.0) } else { None });
    let number = |own: u32| Variable(if Some(own) == subject { 0 } else { own + 1 });
    for act in &mut acts {
        let passed = act.arguments.iter_mut().filter_map(|it| match it {
            Argument::Handle(own) | Argument::Fresh(own) | Argument::Blank(own) => Some(own),
            _ => None,
        });
        let made = if let Deed::Attach(own, _) | Deed::Set(own, _) | Deed::Call(_, Yield::Kept(own)) =
            &mut act.deed
        {
            Some(own)
        } else {
            None
        };
        passed.chain(made).for_each(|it| *it = number(it.0));
    }
    Some((Scene(acts), (0..).zip(variables).map(|(own, name)| (number(own), name.to_owned())).collect()))
}

/// The members behind a scene's handles that its test checks after the call.
pub(crate) fn checked_members(
    program: &Program,
    function: SymbolRef,
    lines: &[String],
) -> Option<Vec<Inner>> {
    let (position, _) = last_call(lines, &program.symbol(function).name)?;
    let (_, names) = scene_of(program, function, lines)?;
    let member = |line: &String| {
        let (place, Expectation::Value(_)) = check(statement(line))? else { return None };
        let (name, links) = links(place).filter(|(_, links)| !links.is_empty())?;
        Some(Inner { variable: names.iter().find(|it| it.1 == name)?.0, links })
    };
    Some(lines[position + 1..].iter().filter_map(member).collect())
}

impl<'a> Reader<'a> {
    fn take(&mut self, line: &'a str, rest: &mut Peekable<impl Iterator<Item = &'a str>>) -> Option<()> {
        let (counter, times, line) =
            counted(line).map_or(("", 1, line), |it| (it.counter, it.rounds.len().max(1), it.body));
        let (own, times) = (declaration(line), Some(times));
        let kept = own.as_ref().and_then(|it| Some((it.name, it.value?))).or_else(|| assignment(line));
        if let Some((name, made)) = kept
            .and_then(|(name, value)| Some((name, call(value)?)))
            .filter(|(_, it)| !it.name.starts_with(['_', 'P']) || self.function(it.name).is_some())
        {
            self.add_call(&made, counter, times, |this, _| Some(Yield::Kept(this.variable(name))))
        } else if let Some(own) = own {
            self.declared.push(own);
            Some(())
        } else if let Some(name) = kept.and_then(|(place, _)| self.invented_holder(place)) {
            self.assigned.push(name);
            Some(())
        } else if let Some((place, value)) = kept {
            let act = self.setting(place, value)?;
            let attachment = rest.peek().and_then(|next| self.attachment(&act, next));
            self.acts.push(attachment.inspect(|_| _ = rest.next()).unwrap_or(act));
            Some(())
        } else if let Some((actual, Expectation::Value(expected))) = check(line) {
            self.add_call(&call(actual)?, counter, times, |this, returns| {
                Some(Yield::Success(this.bits(expected, returns)?))
            })
        } else {
            self.add_call(&call(line)?, counter, times, |_, _| Some(Yield::Dropped))
        }
    }

    fn known_variable(&self, name: &str) -> Option<(Variable, TypeRef)> {
        let variable = Variable(self.variables.iter().position(|it| *it == name)? as u32);
        let all = Scene(self.acts.clone()).variables(self.program)?;
        Some((variable, all.into_iter().find(|it| it.variable == variable)?.ty))
    }

    /// The declared name that a place lies in, unless that is a scene's variable.
    fn invented_holder(&self, place: &str) -> Option<&'a str> {
        let words = tokens(place);
        let own = words.iter().find_map(|word| {
            let is_variable = self.variables.contains(&word.text);
            let declared = self.declared.iter().find(|it| it.name == word.text).map(|it| it.name);
            (is_variable || declared.is_some()).then_some(declared.filter(|_| !is_variable))
        });
        own.flatten()
    }

    /// `None` unless a member behind a handle gets a number, null or a buffer.
    fn setting(&mut self, place: &str, value: &'a str) -> Option<Act> {
        let (name, links) = links(place)?;
        let (variable, own) = self.known_variable(name)?;
        let ty = Link::follow(self.program, own, &links)?.ty;
        let (types, name) = (self.program.types(ty), uncast(value).trim_start_matches('&'));
        let value = match self.declared.iter().find(|it| it.name == name && !it.is_allocated()) {
            Some(_) if self.variables.contains(&name) || self.assigned.contains(&name) => return None,
            Some(own) => Argument::Buffer(self.buffer(own, ty.with(types.pointee(ty.id)?))?),
            None => self.argument(value, ty, "")?,
        };
        matches!(value, Argument::Number(_) | Argument::Null | Argument::Buffer(_)).then(|| Act {
            deed: Deed::Set(variable, links),
            arguments: vec![value],
            times: 1,
        })
    }

    /// What a setting comes to if it points a variable's member to a buffer, and the next line gives another its size.
    fn attachment(&self, act: &Act, next: &str) -> Option<Act> {
        let (place, size) = assignment(next)?;
        let ([Argument::Buffer(buffer)], Deed::Set(variable, own)) = (&act.arguments[..], &act.deed) else {
            return None;
        };
        // A string's terminator need not count.
        let padding = u32::try_from(size.parse::<usize>().ok()?.checked_sub(buffer.bytes.len())?).ok()?;
        let (name, theirs) =
            links(place).filter(|_| padding == buffer.padding || buffer.padding == padding + 1)?;
        let (other, ty) = self.known_variable(name)?;
        let member = |links: &[Link]| match links {
            [Link { cast: None, member }] => {
                self.program.types(ty).member(ty.id, member).map(|_| member.clone())
            }
            _ => None,
        };
        (other == *variable).then_some(Act {
            deed: Deed::Attach(other, [member(own)?, member(&theirs)?]),
            arguments: vec![Argument::Buffer(Buffer { padding, ..buffer.clone() })],
            times: 1,
        })
    }

    /// `times` is `None` for the last call.
    fn add_call(
        &mut self,
        call: &Call<'a>,
        counter: &str,
        times: Option<usize>,
        yielded: impl FnOnce(&mut Self, TypeRef) -> Option<Yield>,
    ) -> Option<()> {
        let (program, at) = (self.program, self.function(call.name)?);
        let (ty, parameters) = (program.type_of(at), &program.function(at)?.parameters);
        let takes_more = times.is_none() && program.types(ty).signature(ty.id)?.variadic;
        (parameters.len() == call.arguments.len() || takes_more && parameters.len() < call.arguments.len())
            .then_some(())?;
        let mut arguments = vec![];
        for (position, (text, parameter)) in call.arguments.iter().zip(parameters).enumerate() {
            let (own, start) = (ty.with(parameter.ty), position.checked_sub(1).map(|it| call.arguments[it]));
            let count =
                text.split_once(" + ").filter(|it| Some(it.0) == start).and_then(|it| it.1.parse().ok());
            let argument = match (count, arguments.last_mut()) {
                (Some(count), Some(Argument::Buffer(buffer))) => end_at(buffer, count, program, own)?,
                _ if times.is_none() && self.is_invented(text, at, position) => Argument::Invented,
                _ => self.argument(text, own, counter)?,
            };
            arguments.push(argument);
        }
        invent_lengths(program, at, &mut arguments);
        let deed = Deed::Call(
            program.key(at).clone(),
            yielded(self, ty.with(program.types(ty).signature(ty.id)?.returns))?,
        );
        self.acts.push(Act { deed, arguments, times: times.unwrap_or(1) as u32 });
        Some(())
    }

    /// Whether an argument of the last call is one that no buffer could be, and that no earlier call has made.
    fn is_invented(&self, text: &str, function: SymbolRef, position: usize) -> bool {
        let is_given = |name: &str| self.declared.iter().any(|it| it.name == name && it.value.is_some());
        let holder = self.invented_holder(uncast(text)).filter(|it| is_given(it));
        text == FAKE
            || (!self.acts.is_empty()
                && can_be_invented(self.program, function, position)
                && (holder.is_some() || uncast(text).starts_with(FAKE)))
    }

    /// The source's own, or else a public one of another file.
    fn function(&self, name: &str) -> Option<SymbolRef> {
        let mut all = self.program.symbols();
        all.find(|at| {
            let symbol = self.program.symbol(*at);
            *symbol.name == *name && symbol.function().is_some() && (at.unit == 0 || symbol.is_public)
        })
    }

    fn variable(&mut self, name: &'a str) -> Variable {
        let known = self.variables.iter().position(|it| *it == name);
        self.variables.extend(known.is_none().then_some(name));
        Variable(known.unwrap_or(self.variables.len() - 1) as u32)
    }

    fn argument(&mut self, text: &'a str, ty: TypeRef, counter: &str) -> Option<Argument> {
        let (types, text) = (self.program.types(ty), uncast(text));
        let name = text.trim_start_matches('&');
        let (pointee, declared) =
            (types.pointee(ty.id).map(|it| ty.with(it)), self.declared.iter().find(|it| it.name == name));
        (!self.assigned.contains(&name)).then_some(())?;
        let first = text.strip_prefix(counter).filter(|_| !counter.is_empty());
        Some(
            match (
                declared,
                first.and_then(
                    |it| if it.is_empty() { Some(0) } else { it.strip_prefix(" + ")?.parse().ok() },
                ),
            ) {
                (_, Some(first)) => Argument::Counter(first),
                _ if self.variables.contains(&name) => Argument::Handle(self.variable(name)),
                (Some(own), _) if own.is_allocated() => return None,
                (Some(own), _) if name != text && own.value.is_none() => Argument::Blank(self.variable(name)),
                (Some(own), _)
                    if name != text
                        && flattened(own.value?).iter().all(|(_, it)| matches!(*it, "0" | "NULL")) =>
                {
                    Argument::Fresh(self.variable(name))
                }
                (Some(own), _) => Argument::Buffer(self.buffer(own, pointee.unwrap_or(ty))?),
                _ if pointee.is_none() => Argument::Number(self.bits(text, ty)?),
                _ if text == "NULL" => Argument::Null,
                _ => match string(text) {
                    Some(bytes) => Argument::Buffer(Buffer { bytes, padding: 1, is_guessed: false }),
                    None => Argument::Function(self.program.key(self.function(text)?).clone()),
                },
            },
        )
    }

    fn buffer(&self, declared: &Declaration, element: TypeRef) -> Option<Buffer> {
        let (types, value) = (self.program.types(element), declared.value?);
        let stride = types.size(element.id).unwrap_or(1).max(1) as usize;
        let count =
            if declared.is_array() { declared.ty[1].trim_matches([' ', '[', ']']).parse().ok()? } else { 1 };
        let (size, mut bytes) = (
            stride.checked_mul(count).filter(|it| *it <= LARGEST_BUFFER)?,
            string(value).unwrap_or_default(),
        );
        let members = placed_members(types, element.id);
        for (way, text) in flattened(value).into_iter().filter(|(_, it)| *it != "0" && !it.starts_with('"')) {
            let (index, rest) =
                way.strip_prefix('[').and_then(|it| it.split_once(']')).unwrap_or(("0", &way));
            let (offset, ty) = match rest.strip_prefix('.') {
                Some(name) => members
                    .iter()
                    .find(|it| it.names.join(".") == name)
                    .map(|it| (it.offset as usize, it.ty))?,
                None => (0, element.id),
            };
            let (start, length) = (
                index.parse::<usize>().ok().filter(|it| *it < count)? * stride + offset,
                types.size(ty).unwrap_or(1) as usize,
            );
            let own = self.program.target().bytes(self.bits(text, element.with(ty))?.into(), length.min(8));
            bytes.resize(bytes.len().max(start + length), 0);
            bytes[start..].iter_mut().zip(own).for_each(|(to, byte)| *to = byte);
        }
        Some(Buffer { padding: size.checked_sub(bytes.len())? as u32, bytes, is_guessed: false })
    }

    fn bits(&self, text: &str, ty: TypeRef) -> Option<u64> {
        let (types, value) = (self.program.types(ty), number(self.program.main(), text)?);
        match (
            types
                .scalar(ty.id)
                .or(types.size(ty.id).is_none().then_some(Scalar::Int { bits: 8, signed: false }))?,
            &value,
        ) {
            (Scalar::Int { bits: bits @ ..=64, .. }, Datum::Signed(own)) => {
                Some((*own as u64) << (64 - bits) >> (64 - bits))
            }
            (Scalar::Float { bits: bits @ ..=64 }, _) => Some(value.real()?.resize(bits).bits() as u64),
            _ => None,
        }
    }
}

/// Has a buffer's bytes end after so many elements. `None` if more than zeros follow, which a scene cannot say.
fn end_at(buffer: &mut Buffer, count: usize, program: &Program, pointer: TypeRef) -> Option<Argument> {
    let types = program.types(pointer);
    let length = count.checked_mul(types.size(types.pointee(pointer.id)?).unwrap_or(1) as usize)?;
    buffer.bytes.iter().skip(length).all(|it| *it == 0).then_some(())?;
    buffer.padding = buffer.size().checked_sub(length)? as u32;
    buffer.bytes.resize(length, 0);
    Some(Argument::End)
}

/// The variable of a place such as `((state *)s.inner)->a.b`, and the way from it.
fn links(place: &str) -> Option<(&str, Vec<Link>)> {
    let link = |cast: Option<&str>, member: &str| Link {
        cast: cast.map(|it| it.trim().into()),
        member: member.trim().into(),
    };
    (place.matches("->").count() <= MOST_LINKS).then_some(())?;
    let Some((pointer, member)) = place.rsplit_once("->") else {
        return Some(match place.split_once('.') {
            Some((name, member)) => (name.trim(), vec![link(None, member)]),
            None => (place.trim().trim_start_matches('&'), vec![]),
        });
    };
    let cast = pointer.trim().strip_prefix("((").and_then(|it| it.strip_suffix(')')?.split_once("*)"));
    let (name, mut all) = links(cast.map_or(pointer, |it| it.1))?;
    all.push(link(cast.map(|it| it.0), member));
    Some((name, all))
}
