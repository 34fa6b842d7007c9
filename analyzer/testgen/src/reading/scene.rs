//! The calls with which a test builds its state.

use pathlens_ir::{Program, Scalar, SymbolRef, TypeRef};
use pathlens_search::scene::{Act, Argument, Buffer, Deed, Link, Variable, Yield};
use pathlens_search::{Datum, Scene, placed_members};

use super::last_call;
use super::statements::{Expectation, check, is_expectation};
use super::syntax::{
    Call, Declaration, assignment, call, counted, declaration, flattened, number, statement, string, uncast,
};

const LARGEST_BUFFER: usize = 1 << 20;
const MOST_LINKS: usize = 16;

struct Reader<'a> {
    program: &'a Program,
    declared: Vec<Declaration<'a>>,
    /// By their numbers.
    variables: Vec<&'a str>,
    acts: Vec<Act>,
}

/// The scene of some statements that end with the function's call, and the name of each of its variables.
pub(crate) fn scene_of(
    program: &Program,
    function: SymbolRef,
    lines: &[String],
) -> Option<(Scene, Vec<(Variable, String)>)> {
    let (position, last) = last_call(lines, &program.symbol(function).name)?;
    let mut reader = Reader { program, declared: vec![], variables: vec![], acts: vec![] };
    let is_aside = |line: &&str| {
        is_expectation(line)
            || line.is_empty()
            || line.starts_with("pl_")
            || (line.starts_with("PL_") && !line.starts_with("PL_CHECK"))
    };
    let mut rest = lines[..position].iter().map(|it| statement(it)).filter(|it| !is_aside(it));
    while let Some(line) = rest.next() {
        reader.take(line, &mut rest)?;
    }
    reader.add_call(&last, "", 1, |_, _| Some(Yield::Dropped))?;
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

impl<'a> Reader<'a> {
    fn take(&mut self, line: &'a str, rest: &mut impl Iterator<Item = &'a str>) -> Option<()> {
        let (counter, times, line) =
            counted(line).map_or(("", 1, line), |it| (it.counter, it.rounds.len().max(1), it.body));
        let own = declaration(line);
        let kept = own.as_ref().and_then(|it| Some((it.name, it.value?))).or_else(|| assignment(line));
        if let Some((name, made)) = kept
            .and_then(|(name, value)| Some((name, call(value)?)))
            .filter(|(_, it)| !it.name.starts_with(['_', 'P']) || self.function(it.name).is_some())
        {
            self.add_call(&made, counter, times, |this, _| Some(Yield::Kept(this.variable(name))))
        } else if let Some(own) = own {
            self.declared.push(own);
            Some(())
        } else if let Some(act) = kept.and_then(|(place, value)| self.setting(place, value)) {
            self.acts.push(act);
            Some(())
        } else if let Some((place, buffer)) = kept {
            let ((name, pointer), (_, length)) =
                (place.split_once('.')?, assignment(rest.next()?)?.0.split_once('.')?);
            let (variable, ty) = self.known_variable(name)?;
            let member = placed_members(self.program.types(ty), ty.id)
                .into_iter()
                .find(|it| it.names.join(".") == pointer)?;
            let arguments = vec![self.argument(buffer, ty.with(member.ty), "")?];
            self.acts.push(Act {
                deed: Deed::Attach(variable, [pointer.into(), length.into()]),
                arguments,
                times: 1,
            });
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

    /// `None` unless a member behind a handle gets a whole number or null.
    fn setting(&self, place: &str, value: &str) -> Option<Act> {
        let (name, links) = links(place)?;
        let (variable, own) = self.known_variable(name)?;
        let ty = Link::follow(self.program, own, &links)?.ty;
        let value = match self.program.types(ty).scalar(ty.id)? {
            Scalar::Pointer if value == "NULL" => Argument::Null,
            Scalar::Int { .. } => Argument::Number(self.bits(value, ty)?),
            _ => return None,
        };
        Some(Act { deed: Deed::Set(variable, links), arguments: vec![value], times: 1 })
    }

    fn add_call(
        &mut self,
        call: &Call<'a>,
        counter: &str,
        times: usize,
        yielded: impl FnOnce(&mut Self, TypeRef) -> Option<Yield>,
    ) -> Option<()> {
        let (program, at) = (self.program, self.function(call.name)?);
        let (ty, parameters) = (program.type_of(at), &program.function(at)?.parameters);
        (parameters.len() == call.arguments.len()).then_some(())?;
        let mut arguments = vec![];
        for (position, (text, parameter)) in call.arguments.iter().zip(parameters).enumerate() {
            let (own, start) = (ty.with(parameter.ty), position.checked_sub(1).map(|it| call.arguments[it]));
            let count =
                text.split_once(" + ").filter(|it| Some(it.0) == start).and_then(|it| it.1.parse().ok());
            let argument = match (count, arguments.last_mut()) {
                (Some(count), Some(Argument::Buffer(buffer))) => end_at(buffer, count, program, own)?,
                _ => self.argument(text, own, counter)?,
            };
            arguments.push(argument);
        }
        let deed = Deed::Call(
            program.key(at).clone(),
            yielded(self, ty.with(program.types(ty).signature(ty.id)?.returns))?,
        );
        self.acts.push(Act { deed, arguments, times: times as u32 });
        Some(())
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
