//! Bounds on the numbers in a witness's state, and the code that tests them.

use pathlens_change::Version;
use pathlens_ir::{
    Access, CompareOp, Definition, Function, Guard, Instruction, Name, Operand, Program, Scalar, Span,
    SymbolRef, TypeRef,
};
use pathlens_search::{Binding, Datum, Root, Step, Test, placed_members};
use pathlens_solver::{mask, to_signed};

const MOST_CELLS: usize = 4;
const MOST_LIMITS: usize = 6;

/// An integer in a static, or in the function's handle.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Cell {
    /// The key of the static.
    pub(super) data: Option<Name>,
    members: Vec<Name>,
    /// As a witness shows it.
    name: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Limit {
    Least(i128),
    Most(i128),
    /// With whether it has to stay below that.
    Other(Cell, bool),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Clause(pub(super) Cell, pub(super) Limit);

/// The address of a handle, with the struct that it leads to.
pub(super) type Handle = Option<(Operand, TypeRef)>;

impl Cell {
    /// `handle` is the name of the parameter.
    fn of(test: &Test, binding: &Binding, handle: Option<&Name>) -> Option<(Self, i128)> {
        let (data, steps) = match (&binding.root, &binding.steps[..]) {
            (Root::Global(key), steps) => (Some(key.clone()), steps),
            (Root::Object(at), [Step::Index(0), steps @ ..])
                if Some(&test.objects.get(*at)?.name) == handle =>
            {
                (None, steps)
            }
            _ => return None,
        };
        let members = steps
            .iter()
            .map(|it| if let Step::Field(name) = it { Some(name.clone()) } else { None })
            .collect::<Option<_>>()?;
        let value = match binding.value {
            Datum::Signed(value) => value,
            Datum::Unsigned(value) => value.try_into().ok()?,
            _ => return None,
        };
        Some((Self { data, members, name: binding.name.clone() }, value))
    }

    /// Its offset and its type, in an object of some type.
    fn place(&self, program: &Program, ty: TypeRef) -> Option<(u64, Scalar)> {
        let types = program.types(ty);
        let member = || {
            placed_members(types, ty.id)
                .into_iter()
                .find(|it| it.names == self.members && it.bits.is_none())
                .map(|it| (it.offset, it.ty))
        };
        let (offset, id) = if self.members.is_empty() { (0, ty.id) } else { member()? };
        Some((
            offset,
            types.scalar(id).filter(|it| {
                matches!(it, Scalar::Int { bits: ..=64, .. }) && !types.qualifiers(id).volatile
            })?,
        ))
    }

    fn initial(&self, program: &Program) -> Option<i128> {
        let at = program.find(self.data.as_ref()?)?;
        let ((offset, Scalar::Int { bits, signed }), Definition::Data(data)) =
            (self.place(program, program.type_of(at))?, &program.symbol(at).definition)
        else {
            return None;
        };
        let value = program.target().number(
            (offset..offset + u64::from(bits / 8))
                .map(|at| data.bytes.get(at as usize).copied().unwrap_or(0)),
        );
        Some(if signed { to_signed(bits, value) } else { value as i128 })
    }

    fn load(
        &self,
        version: Version,
        body: &mut Function,
        handle: Handle,
        code: &mut Vec<Instruction>,
    ) -> Option<(Operand, Scalar)> {
        let program = version.program;
        let data = |key| {
            program
                .find(key)
                .filter(|at: &SymbolRef| at.unit == version.function.unit)
                .map(|at| (Operand::Symbol(at.id), program.type_of(at)))
        };
        let (base, record) = self.data.as_deref().map_or(handle, data)?;
        let ((offset, ty), index_ty) = (self.place(program, record)?, program.target().pointer_sized(true));
        let (address, to) = (body.temporary(Scalar::Pointer), body.temporary(ty));
        code.push(Instruction::Offset {
            to: address,
            base,
            index_ty,
            index: Operand::Constant(offset.into()),
            scale: 1,
        });
        code.push(Instruction::Load {
            to,
            address: Operand::Register(address),
            access: Access { ty, bits: None, volatile: false },
        });
        Some((Operand::Register(to), ty))
    }
}

/// The numbers in a test's state.
pub(super) fn cells(test: &Test, handle: Option<&Name>) -> Vec<(Cell, i128)> {
    test.inputs.iter().filter_map(|binding| Cell::of(test, binding, handle)).collect()
}

/// For each cell and side, the weakest come first. `constants` are those of the code that writes them, in order.
pub(super) fn candidates(cells: &[(Cell, i128)], constants: &[i128]) -> Vec<Clause> {
    let (cells, mut all) = (&cells[..cells.len().min(MOST_CELLS)], vec![]);
    for (cell, _) in cells {
        let others =
            cells.iter().filter(|(other, _)| other != cell && other.data.is_some() == cell.data.is_some());
        let others = others
            .flat_map(|(other, _)| [false, true].map(|is_strict| Limit::Other(other.clone(), is_strict)));
        let most = constants.iter().rev().take(MOST_LIMITS).flat_map(|it| [*it, it - 1]).map(Limit::Most);
        for limit in [-1, 0, 1].map(Limit::Least).into_iter().chain(others).chain(most) {
            let clause = Clause(cell.clone(), limit);
            all.extend((!all.contains(&clause)).then_some(clause));
        }
    }
    all
}

impl Clause {
    /// `None` if the values leave out one of its cells.
    pub(super) fn holds(&self, value: impl Fn(&Cell) -> Option<i128>) -> Option<bool> {
        let own = value(&self.0)?;
        Some(match &self.1 {
            Limit::Least(least) => own >= *least,
            Limit::Most(most) => own <= *most,
            Limit::Other(other, is_strict) => own + i128::from(*is_strict) <= value(other)?,
        })
    }

    pub(super) fn holds_at_start(&self, program: &Program) -> bool {
        self.0.data.is_none() || self.holds(|cell| cell.initial(program)) == Some(true)
    }

    /// The case that it rules out, such as "`h` > 7".
    pub(super) fn breach(&self) -> String {
        let name = &self.0.name;
        match &self.1 {
            Limit::Least(1) => format!("`{name}` is not positive"),
            Limit::Least(least) => format!("`{name} < {least}`"),
            Limit::Most(most) => format!("`{name} > {most}`"),
            Limit::Other(other, is_strict) => {
                format!("`{name} {} {}`", if *is_strict { ">=" } else { ">" }, other.name)
            }
        }
    }

    /// `None` if it makes no sense for these types, or the version lacks a cell.
    pub(super) fn guard(
        &self,
        version: Version,
        body: &mut Function,
        handle: Handle,
        span: Span,
    ) -> Option<Guard> {
        let mut code = vec![];
        let (left, ty @ Scalar::Int { bits, signed }) = self.0.load(version, body, handle, &mut code)? else {
            return None;
        };
        let fits = |it: &i128| {
            if signed {
                to_signed(bits, *it as u128 & mask(bits)) == *it
            } else {
                (0..=mask(bits) as i128).contains(it)
            }
        };
        let constant = |value: &i128| fits(value).then(|| Operand::Constant(*value as u128 & mask(bits)));
        let (op, right) = match &self.1 {
            Limit::Least(least) => (CompareOp::Ge, constant(least)?),
            Limit::Most(most) => (CompareOp::Le, constant(most)?),
            Limit::Other(other, is_strict) => {
                let (right, _) =
                    other.load(version, body, handle, &mut code).filter(|(_, own)| *own == ty)?;
                (if *is_strict { CompareOp::Lt } else { CompareOp::Le }, right)
            }
        };
        let to = body.temporary(Scalar::TRUTH);
        code.push(Instruction::Compare { to, op, ty, left, right });
        Some(Guard { steps: vec![(code, Operand::Register(to))], remark: self.breach().into(), span })
    }
}
