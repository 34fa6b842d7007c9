//! What an act comes to in one program, for either engine.

use pathlens_ir::{Function, Program, Scalar, SymbolRef, TypeRef};

use crate::scene::{Act, Argument, Buffer, Deed, Link, Scene, Variable, Yield};

/// A pointer, a number, or the address of a record.
pub(crate) enum Cue<'s> {
    Number(u64, Scalar),
    /// With the type of its elements.
    Buffer(&'s Buffer, TypeRef),
    /// The pointer that is in a variable.
    Held(Variable),
    Address(Variable),
    Function(SymbolRef),
    /// So many bytes past the argument before it.
    Past(usize),
    Invented,
}

impl Cue<'_> {
    fn number(value: u64, ty: Scalar) -> Option<Self> {
        let (Scalar::Int { bits: bits @ ..=64, .. } | Scalar::Float { bits: bits @ ..=64 }) = ty else {
            return None;
        };
        Some(Self::Number(value << (64 - bits) >> (64 - bits), ty))
    }
}

/// A variable, as its first use has it.
#[derive(Clone, Copy)]
pub struct Declared {
    pub variable: Variable,
    pub ty: TypeRef,
    pub is_blank: bool,
    /// The act that sets it.
    pub act: usize,
}

impl Declared {
    pub(crate) fn handle(&self, program: &Program) -> Cue<'static> {
        if self.is_pointer(program) { Cue::Held(self.variable) } else { Cue::Address(self.variable) }
    }

    /// As a handle in C, under a name: itself if it is a pointer, or else its address.
    pub fn passed(&self, program: &Program, name: &str) -> String {
        format!("{}{name}", if self.is_pointer(program) { "" } else { "&" })
    }

    fn is_pointer(&self, program: &Program) -> bool {
        program.types(self.ty).pointee(self.ty.id).is_some()
    }
}

/// The offset and the type of a member.
pub(crate) type Slot = (u64, Scalar);

pub(crate) enum Action<'s, 'p> {
    Call(SymbolRef, &'p Function, Vec<Cue<'s>>, Yield),
    Attach(Variable, [(Slot, Cue<'s>); 2]),
    /// A handle, the offsets of the pointers that lead on from it, and a member behind the last with its value.
    Set(Cue<'s>, Vec<u64>, Slot, Cue<'s>),
}

impl Scene {
    /// `None` if the program lacks a function, or has another signature for it.
    pub fn variables(&self, program: &Program) -> Option<Vec<Declared>> {
        let mut all: Vec<Declared> = vec![];
        for (index, act) in self.0.iter().enumerate() {
            let Deed::Call(key, yielded) = &act.deed else { continue };
            let at = program.find(key)?;
            let (own, types) = (program.type_of(at), &program.unit(at).types);
            for (argument, parameter) in act.arguments.iter().zip(&program.function(at)?.parameters) {
                if let Argument::Fresh(variable) | Argument::Blank(variable) = *argument {
                    let ty = own.with(types.pointee(parameter.ty).filter(|it| types.size(*it).is_some())?);
                    all.push(Declared {
                        variable,
                        ty,
                        is_blank: matches!(argument, Argument::Blank(_)),
                        act: index,
                    });
                }
            }
            if let Yield::Kept(variable) = *yielded
                && all.iter().all(|it| it.variable != variable)
            {
                all.push(Declared {
                    variable,
                    ty: own.with(types.signature(own.id)?.returns),
                    is_blank: false,
                    act: index,
                });
            }
        }
        Some(all)
    }

    /// `None` if it does not suit the program, or uses a variable that nothing has set.
    pub(crate) fn action<'p>(
        &self,
        program: &'p Program,
        variables: &[Declared],
        (index, round): (usize, u32),
    ) -> Option<Action<'_, 'p>> {
        let act = &self.0[index];
        let known = |variable| variables.iter().find(|it| it.variable == variable && it.act < index);
        let (declared, handle) = (|it| Some(known(it)?.ty), |it| Some(known(it)?.handle(program)));
        let (key, yielded) = match &act.deed {
            Deed::Call(key, yielded) => (key, *yielded),
            Deed::Set(variable, links) => {
                let mut linked = Link::follow(program, declared(*variable)?, links)?;
                let (types, id) = (program.types(linked.ty), linked.ty.id);
                let ty = types.scalar(id)?;
                let value = match &act.arguments[..] {
                    [Argument::Null] if ty == Scalar::Pointer => Cue::Number(0, ty),
                    [Argument::Number(value)] => Cue::number(*value, ty)?,
                    [Argument::Buffer(buffer)] => Cue::Buffer(buffer, linked.ty.with(types.pointee(id)?)),
                    _ => return None,
                };
                let offset = linked.offsets.pop()?;
                return Some(Action::Set(handle(*variable)?, linked.offsets, (offset, ty), value));
            }
            Deed::Attach(variable, names) => {
                let (ty, [Argument::Buffer(buffer)]) = (declared(*variable)?, &act.arguments[..]) else {
                    return None;
                };
                let types = program.types(ty);
                let [pointer, length] = names.each_ref().map(|name| types.member(ty.id, name));
                let (pointer, length) = (pointer?, length?);
                let scalar = types.scalar(length.field.ty)?;
                let contents = (
                    (pointer.offset, Scalar::Pointer),
                    Cue::Buffer(buffer, ty.with(types.pointee(pointer.field.ty)?)),
                );
                return Some(Action::Attach(
                    *variable,
                    [contents, ((length.offset, scalar), Cue::Number(buffer.size() as u64, scalar))],
                ));
            }
        };
        let at = program.find(key)?;
        let function = program.function(at).filter(|it| it.parameters.len() == act.arguments.len())?;
        let (own, types) = (program.type_of(at), &program.unit(at).types);
        let cue = |(position, (argument, parameter)): (usize, (_, &pathlens_ir::Parameter))| {
            let (scalar, pointee) = (types.scalar(parameter.ty), types.pointee(parameter.ty));
            let number = |value: u64| Cue::number(value, scalar?);
            match argument {
                &Argument::Number(value) => number(value),
                Argument::Counter(first) => number(first.wrapping_add(round.into())),
                Argument::Length(positions) => {
                    number(positions.iter().map(|it| length(program, at, act, *it)).min()??)
                }
                Argument::Buffer(buffer) if scalar.is_none() => (types.size(parameter.ty)?
                    == buffer.size() as u64)
                    .then_some(Cue::Buffer(buffer, own.with(parameter.ty))),
                Argument::Invented => scalar.map(|_| Cue::Invented),
                _ if pointee.is_none() => None,
                Argument::Null => Some(Cue::Number(0, Scalar::Pointer)),
                Argument::Buffer(buffer) => Some(Cue::Buffer(buffer, own.with(pointee?))),
                &Argument::Handle(it) => handle(it),
                &(Argument::Fresh(it) | Argument::Blank(it)) => Some(Cue::Address(it)),
                Argument::Function(key) => program.find(key).map(Cue::Function),
                Argument::End => match &act.arguments[position.checked_sub(1)?] {
                    Argument::Buffer(buffer) => Some(Cue::Past(buffer.bytes.len())),
                    _ => None,
                },
            }
        };
        Some(Action::Call(
            at,
            function,
            act.arguments.iter().zip(&function.parameters).enumerate().map(cue).collect::<Option<_>>()?,
            yielded,
        ))
    }
}

/// In elements.
fn length(program: &Program, at: SymbolRef, act: &Act, position: usize) -> Option<u64> {
    let (Argument::Buffer(buffer), types) = (act.arguments.get(position)?, &program.unit(at).types) else {
        return (act.arguments[position] == Argument::Null).then_some(0);
    };
    Some(buffer.bytes.len() as u64 / types.stride(program.function(at)?.parameters[position].ty)?)
}
