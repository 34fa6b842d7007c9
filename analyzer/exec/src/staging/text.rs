//! A scene as C.

use pathlens_ir::{Program, Real, Scalar, Type, TypeId, TypeRef, Types};
use pathlens_solver::to_signed;

use super::cue::{Action, Cue, Declared};
use crate::inputs::placed_members;
use crate::scene::{Act, Argument, Buffer, Deed, Link, Scene, Variable, Yield};

/// No statement ends in a semicolon.
#[derive(Default)]
pub struct Script {
    /// Those of the variables. A struct starts as zeros, unless it is to hold a result.
    pub declarations: Vec<String>,
    pub setup: Vec<String>,
    /// That of the function at hand.
    pub call: String,
    /// Its parameters, each with its argument.
    pub arguments: Vec<(String, String)>,
}

impl Scene {
    /// `None` if it does not suit the program.
    pub fn script(&self, program: &Program) -> Option<Script> {
        let (variables, mut script) = (self.variables(program)?, Script::default());
        let name = |variable| self.name_of(program, &variables, variable);
        for Declared { variable, ty, is_blank, .. } in &variables {
            let (types, name) = (program.types(*ty), name(*variable));
            let start = if *is_blank || types.record(ty.id).is_none() { "" } else { " = {0}" };
            script.declarations.push(types.declare(ty.id, &name).unwrap_or(name) + start);
        }
        for (index, act) in self.0.iter().enumerate() {
            let spell = |cue: &Cue, ty: TypeRef| match *cue {
                Cue::Number(value, _) => number(program.types(ty), ty.id, value),
                Cue::Buffer(buffer, element) => contents(program, buffer, element, element == ty),
                Cue::Held(variable) => name(variable),
                Cue::Address(variable) => format!("&{}", name(variable)),
                Cue::Function(at) => program.symbol(at).name.to_string(),
                Cue::Invented => "…".into(),
                Cue::Past(bytes) => (bytes as u64 / program.types(ty).stride(ty.id).unwrap_or(1)).to_string(),
            };
            match (self.action(program, &variables, (index, 0))?, &act.deed) {
                (Action::Set(handle, .., value), Deed::Set(variable, links)) => {
                    let own = variables.iter().find(|it| it.variable == *variable)?.ty;
                    let (place, ty) =
                        (Link::spell(&spell(&handle, own), links), Link::follow(program, own, links)?.ty);
                    script.setup.push(format!("{place} = {}", spell(&value, ty)));
                }
                (
                    Action::Attach(variable, [(_, Cue::Buffer(buffer, element)), _]),
                    Deed::Attach(_, [pointer, length]),
                ) => {
                    let (name, value) = (name(variable), contents(program, buffer, element, false));
                    script.setup.extend([
                        format!("{name}.{pointer} = {value}"),
                        format!("{name}.{length} = {}", buffer.size()),
                    ]);
                }
                (Action::Call(at, function, cues, yielded), _) => {
                    let passed = function.parameters.iter().zip(&cues).zip(&act.arguments).enumerate().map(
                        |(position, ((parameter, cue), argument))| {
                            let text = match argument {
                                _ if act.is_start(position) => {
                                    let (ty, own) = (
                                        program.type_of(at).with(parameter.ty),
                                        self.buffer_name(program, (index, position)),
                                    );
                                    let declared = program.types(ty).declare(ty.id, &own).unwrap_or_default();
                                    script.declarations.push(declared);
                                    script.setup.push(format!("{own} = {}", spell(cue, ty)));
                                    own
                                }
                                Argument::End => {
                                    let start = self.buffer_name(program, (index, position - 1));
                                    format!(
                                        "{start} + {}",
                                        spell(cue, program.type_of(at).with(parameter.ty))
                                    )
                                }
                                Argument::Counter(0) => "i".to_owned(),
                                Argument::Counter(first) => format!("i + {first}"),
                                _ => spell(cue, program.type_of(at).with(parameter.ty)),
                            };
                            (parameter.name.to_string(), text)
                        },
                    );
                    script.arguments = passed.collect();
                    script.call = format!(
                        "{}({})",
                        program.symbol(at).name,
                        Vec::from_iter(script.arguments.iter().map(|it| &*it.1)).join(", ")
                    );
                    let target = if let Yield::Kept(variable) = yielded {
                        name(variable) + " = "
                    } else {
                        String::new()
                    };
                    let counts =
                        act.times > 2 || act.arguments.iter().any(|it| matches!(it, Argument::Counter(_)));
                    let (head, copies) = if counts {
                        (format!("for (int i = 0; i < {}; i++) ", act.times), 1)
                    } else {
                        (String::new(), act.times)
                    };
                    script.setup.extend(std::iter::repeat_n(
                        format!("{head}{target}{}", script.call),
                        copies as usize,
                    ));
                }
                _ => return None,
            }
        }
        script.setup.pop().map(|_| script)
    }

    /// That of the last parameter which it is passed for, with a number if an earlier variable has that name too.
    pub fn name_of(&self, program: &Program, variables: &[Declared], variable: Variable) -> String {
        let wish = |variable| {
            let mut names = self.0.iter().rev().filter_map(|act| {
                let passes = |it: &Argument| matches!(it, Argument::Handle(own) | Argument::Fresh(own) | Argument::Blank(own) if *own == variable);
                let parameters = &program.function(program.find(act.function()?)?)?.parameters;
                Some(&*parameters.get(act.arguments.iter().position(passes)?)?.name)
            });
            names.find(|name| *name != "i").unwrap_or("made")
        };
        let earlier = variables
            .iter()
            .take_while(|it| it.variable != variable)
            .filter(|it| wish(it.variable) == wish(variable));
        match earlier.count() {
            0 => wish(variable).to_owned(),
            count => format!("{}_{}", wish(variable), count + 1),
        }
    }

    /// That of its parameter or member, with its act's number if a later act has that name too.
    pub fn buffer_name(&self, program: &Program, (act, position): (usize, usize)) -> String {
        let names = |act: &Act| match &act.deed {
            Deed::Call(key, _) => {
                let body = program.find(key).and_then(|at| program.function(at));
                Vec::from_iter(body.into_iter().flat_map(|it| &it.parameters).map(|it| it.name.clone()))
            }
            Deed::Attach(_, [pointer, _]) => vec![pointer.clone()],
            Deed::Set(_, links) => {
                let is_name = |it: &&str| it.starts_with(|it: char| it.is_alphabetic() || it == '_');
                let name = links.last().and_then(|it| it.member.split(['.', '[']).rfind(is_name));
                Vec::from_iter(name.map(Into::into))
            }
        };
        let name = names(&self.0[act]).get(position).cloned().unwrap_or_default();
        let is_taken = self.0[act + 1..].iter().any(|later| names(later).contains(&name));
        if is_taken { format!("{name}_{act}") } else { name.to_string() }
    }
}

fn number(types: &Types, ty: TypeId, bits: u64) -> String {
    let value = match types.scalar(ty) {
        Some(Scalar::Float { bits: width }) => return Real::new(width, bits.into()).literal(),
        Some(Scalar::Int { bits: width, signed: true }) => to_signed(width, bits.into()),
        Some(Scalar::Pointer) => return "NULL".to_owned(),
        _ => bits.into(),
    };
    let constant = if let Type::Enum(id) = types.bare(ty) {
        types.enums[id.index()].constants.iter().find(|it| it.1 == value)
    } else {
        None
    };
    match (constant, u8::try_from(value)) {
        (Some((name, _)), _) => name.to_string(),
        (_, Ok(letter @ b' '..=b'~')) if types.is_plain_char(ty) => crate::quoted(&[letter], '\''),
        _ if value > i64::MAX.into() => format!("{value}u"),
        _ => value.to_string(),
    }
}

fn contents(program: &Program, buffer: &Buffer, element: TypeRef, is_by_value: bool) -> String {
    let (types, id, target) = (program.types(element), element.id, program.target());
    let (stride, is_bytes) = (
        types.size(id).unwrap_or(1).max(1) as usize,
        types.size(id).unwrap_or(1) == 1 && types.record(id).is_none(),
    );
    let value = |bytes: &[u8], offset: usize, ty| {
        let own = (offset..offset + types.size(ty).unwrap_or(1) as usize)
            .map(|at| bytes.get(at).copied().unwrap_or(0));
        Some(target.number(own) as u64).filter(|it| *it != 0).map(|bits| number(types, ty, bits))
    };
    let members = |bytes: &[u8]| {
        let members = placed_members(types, id).into_iter();
        let set = members.filter_map(|it| {
            Some(format!(".{} = {}", it.names.join("."), value(bytes, it.offset as usize, it.ty)?))
        });
        Some(Vec::from_iter(set).join(", ")).filter(|it| !it.is_empty()).unwrap_or_else(|| "0".into())
    };
    let (count, used) = (
        buffer.size() / stride,
        &buffer.bytes[..buffer.bytes.iter().rposition(|it| *it != 0).map_or(0, |last| last + 1)],
    );
    let name =
        if types.size(id).is_some() { types.declare(id, "").unwrap_or_default() } else { "char".into() };
    match types.record(id) {
        Some(_) if count == 1 => {
            format!("{}({name}){{{}}}", if is_by_value { "" } else { "&" }, members(used))
        }
        _ if is_bytes && types.qualifiers(id).constant && buffer.padding <= 1 => {
            crate::quoted(&buffer.bytes, '"')
        }
        _ if used.is_empty() => format!("({name}[{}]){{0}}", count.max(1)),
        _ if is_bytes => format!("({name}[{count}]){{{}}}", crate::quoted(used, '"')),
        record => {
            let one = |bytes: &[u8]| {
                if record.is_some() {
                    format!("{{{}}}", members(bytes))
                } else {
                    value(bytes, 0, id).unwrap_or_else(|| "0".into())
                }
            };
            format!("({name}[{count}]){{{}}}", Vec::from_iter(used.chunks(stride).map(one)).join(", "))
        }
    }
}
