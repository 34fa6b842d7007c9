//! Which object a pointer leads into, and whether two such can share bytes.

use std::collections::BTreeSet;
use std::sync::Arc;

use pathlens_ir::{Data, Name, Program, Scalar, Type, TypeId, TypeRef, Types};
use rustc_hash::FxHashMap;

use super::{Cell, Logic, Node, Op, Sort, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct HomeId(u32);

/// Where a pointer came from.
#[derive(Clone, Debug)]
pub(crate) struct Home {
    pub(crate) kind: Kind,
    /// The pointer or the object, as the user would write it. No two of one kind have the same.
    pub(crate) name: Name,
    /// What it holds one or more of, in the old version.
    pub(crate) element: Option<TypeRef>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Parameter {
        is_restricted: bool,
    },
    /// A pointer that was found in memory, or that a call returned.
    Found,
    /// What an allocation returned.
    Fresh,
    /// A local whose address others may get.
    Local {
        size: u64,
        is_always_there: bool,
    },
    /// A global, a function or `errno`. Unless it `is_exposed`, no pointer in memory or from outside leads to it.
    Static {
        size: Option<u64>,
        may_be_longer: bool,
        is_exposed: bool,
        is_writable: bool,
    },
    /// Data that never changes, with the pointers in it by offset, as far as they are followed.
    Constant {
        size: u64,
        data: Arc<Data>,
        pointers: Vec<(u64, Option<Term>)>,
    },
}

/// What a proof takes for granted, as a clause that says how it could be false.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Assumption(pub(crate) String);

/// Which assumptions a proof may make.
#[derive(Clone, Debug, Default)]
pub(crate) enum Permits {
    #[default]
    None,
    All,
    Only(BTreeSet<Assumption>),
}

pub(crate) struct Homes<'a> {
    program: &'a Program,
    all: Vec<Home>,
    by_key: FxHashMap<Name, HomeId>,
    of_term: FxHashMap<Term, Option<HomeId>>,
    permits: Permits,
    /// Those that were made.
    pub(crate) assumed: BTreeSet<Assumption>,
    /// The outside calls that may be assumed to leave alone what they are not given, with their names for the user.
    pub(crate) outside: FxHashMap<Name, Name>,
}

impl<'a> Homes<'a> {
    pub(super) fn new(program: &'a Program, permits: Permits) -> Self {
        let (all, by_key, of_term, assumed, outside) = Default::default();
        Self { program, all, by_key, of_term, permits, assumed, outside }
    }

    pub(crate) fn get(&self, id: HomeId) -> &Home {
        &self.all[id.0 as usize]
    }

    pub(crate) fn find(&self, key: &str) -> Option<HomeId> {
        self.by_key.get(key).copied()
    }

    /// The one that has this key, which is `home` if it is the first.
    pub(crate) fn intern(&mut self, key: &str, home: Home) -> HomeId {
        *self.by_key.entry(key.into()).or_insert_with(|| {
            self.all.push(home);
            HomeId(self.all.len() as u32 - 1)
        })
    }

    /// Assumes that what a clause says does not happen, if that is allowed.
    pub(crate) fn rule_out(&mut self, clause: impl FnOnce(&Self) -> String) -> bool {
        if matches!(self.permits, Permits::None) {
            return false;
        }
        let assumption = Assumption(clause(self));
        let is_allowed = !matches!(&self.permits, Permits::Only(all) if !all.contains(&assumption));
        self.assumed.extend(is_allowed.then_some(assumption));
        is_allowed
    }

    pub(crate) fn is_big_endian(&self) -> bool {
        self.program.target().is_big_endian
    }

    /// Such as `*v`, or `table`.
    pub(super) fn object(&self, id: HomeId) -> String {
        let home = self.get(id);
        if home.kind.is_object() { home.name.to_string() } else { format!("*{}", home.name) }
    }

    fn never_meet(&self, one: HomeId, other: HomeId) -> bool {
        use Kind::*;
        let excludes = |own: &Kind, other: &Kind| match (own, other) {
            (Static { is_exposed: false, .. } | Constant { .. }, _) => true,
            (Local { .. } | Fresh | Parameter { is_restricted: true }, Parameter { .. }) => true,
            (Fresh | Parameter { is_restricted: true }, _) => other.is_object(),
            _ => own.is_object() && other.is_object(),
        };
        let (one, other) = (&self.get(one).kind, &self.get(other).kind);
        excludes(one, other) || excludes(other, one)
    }

    /// Whether an access is to a scalar of the object's declared type, so that strict aliasing applies to it.
    fn is_typed(&self, home: HomeId, cell: Cell) -> bool {
        let Some(element) = self.get(home).element.filter(|_| cell.size > 1 && cell.bits.is_none()) else {
            return false;
        };
        let mut scalars = vec![];
        self.program.units().iter().all(|unit| unit.has_strict_aliasing)
            && gather_scalars(self.program.types(element), element.id, &mut scalars).is_some()
            && scalars.into_iter().any(|it| unsigned(it) == unsigned(cell.ty))
    }

    /// The home of the pointer that lies at an offset in another.
    fn held(&mut self, holder: HomeId, offset: Option<i128>) -> HomeId {
        let Home { name, element, kind } = self.get(holder);
        let member = element.and_then(|ty| {
            let types = self.program.types(ty);
            let offset = offset?.rem_euclid(types.size(ty.id).filter(|it| *it > 0)?.into());
            let (path, id) = member_at(types, ty.id, offset as u64)?;
            Some((path, types.pointee(id).map(|id| ty.with(id))))
        });
        let (path, element) = member.unwrap_or_else(|| ("[…]".into(), None));
        let name = match path.strip_prefix('.') {
            Some(path) if !kind.is_object() => format!("{name}->{path}"),
            None if path.is_empty() && !kind.is_object() => format!("{name}[…]"),
            _ => format!("{name}{path}"),
        };
        self.intern(
            &format!("in {} {path}", holder.0),
            Home { kind: Kind::Found, name: name.into(), element },
        )
    }
}

impl Kind {
    /// Whether its address is that of an object's start, and no pointer's value.
    pub(crate) fn is_object(&self) -> bool {
        matches!(self, Self::Local { .. } | Self::Static { .. } | Self::Constant { .. })
    }
}

impl Logic<'_> {
    /// `None` unless an address is one pointer, moved by numbers.
    pub(crate) fn home(&mut self, address: Term) -> Option<HomeId> {
        if let Some(known) = self.homes.of_term.get(&address) {
            return *known;
        }
        let home = match self.node(address).clone() {
            Node::Apply(Op::Address(home) | Op::Answer(home), ..) => Some(home),
            Node::Apply(Op::Variable { home, .. }, ..) => home,
            Node::Apply(Op::Load(Cell { ty: Scalar::Pointer, .. }), operands, _) => {
                self.home(operands[1]).map(|holder| {
                    let offset = self.member_offset(operands[1], holder);
                    self.homes.held(holder, offset)
                })
            }
            Node::Wrap(width, inner) if width == self.address => self.home(inner),
            Node::Choice(cases) => {
                let homes: BTreeSet<_> = cases.iter().map(|(_, value)| self.home(*value)).collect();
                homes.first().copied().flatten().filter(|_| homes.len() == 1)
            }
            Node::Sum(..) => self.base(address).and_then(|(base, _)| self.home(base)),
            _ => None,
        };
        self.homes.of_term.insert(address, home);
        home
    }

    /// Whether two accesses are known or assumed to share no byte, by where their pointers came from.
    pub(super) fn lie_apart(&mut self, accesses: [(Term, Option<Cell>); 2]) -> bool {
        let [Some(one), Some(other)] = accesses.map(|(address, _)| self.home(address)) else { return false };
        if one != other && self.homes.never_meet(one, other) {
            return true;
        }
        if let [(first, Some(own)), (second, Some(cell))] = accesses
            && self.homes.is_typed(one, own)
            && self.homes.is_typed(other, cell)
            && (unsigned(own.ty) != unsigned(cell.ty)
                || self.are_other_members([(first, one), (second, other)]))
        {
            return true;
        }
        let size = |id| {
            let Home { element, kind, .. } = self.homes.get(id);
            (
                kind.is_object(),
                element.and_then(|ty| self.homes.program.types(ty).size(ty.id)),
                std::cmp::Reverse(id),
            )
        };
        let (inner, outer) = if size(one) < size(other) { (one, other) } else { (other, one) };
        one != other
            && self
                .homes
                .rule_out(|it| format!("`{}` points into `{}`", it.get(inner).name, it.object(outer)))
    }

    /// Two structs of one type are the same or share nothing.
    fn are_other_members(&mut self, places: [(Term, HomeId); 2]) -> bool {
        let [one, other] = places.map(|(address, home)| {
            let ty = self.homes.get(home).element?;
            Some((ty.with(self.homes.program.types(ty).bare_id(ty.id)), self.place_in_record(address)?.0))
        });
        one.zip(other).is_some_and(|(one, other)| one.0 == other.0 && one.1 != other.1)
    }

    /// The offset of an address in the struct that a pointer leads to, and that one's size. Code may allocate only a
    /// part of a union or of a last array, and a pointer that a loop moves may have left the struct's start.
    pub(super) fn place_in_record(&mut self, address: Term) -> Option<(u64, u64)> {
        let (home, (base, _)) = (self.home(address)?, self.base(address)?);
        let ty = self.homes.get(home).element.filter(|_| !self.homes.get(home).kind.is_object())?;
        let types = self.homes.program.types(ty);
        let (size, last) = (types.size(ty.id)?, types.record(ty.id)?.fields.last()?);
        gather_scalars(types, ty.id, &mut vec![])
            .filter(|()| !matches!(types.bare(last.ty), Type::Array { .. }))?;
        let is_start = !matches!(self.node(base), Node::Apply(Op::Variable { .. }, ..) | Node::Choice(_));
        Some((self.member_offset(address, home)?.try_into().ok().filter(|it| is_start && *it < size)?, size))
    }

    /// The constant part of an address, if the rest is a pointer and whole elements.
    fn member_offset(&mut self, address: Term, home: HomeId) -> Option<i128> {
        let ty = self.homes.get(home).element?;
        let size = i128::from(self.homes.program.types(ty).size(ty.id).filter(|it| *it > 0)?);
        let (_, offset) = self.base(address)?;
        let (parts, constant) = self.as_sum(offset);
        parts.iter().all(|(_, factor)| factor % size == 0).then_some(constant)
    }

    /// The one pointer in an address, and what is added to it.
    pub(crate) fn base(&mut self, address: Term) -> Option<(Term, Term)> {
        let plain = match *self.node(address) {
            Node::Wrap(width, inner) if width == self.address => inner,
            _ => address,
        };
        let (mut pointers, _) = self.as_sum(plain);
        pointers.retain(|(part, _)| self.is_pointer(*part));
        let [(base, 1)] = pointers[..] else { return None };
        Some((base, self.subtract(plain, base)))
    }

    fn is_pointer(&self, term: Term) -> bool {
        self.entries[term.0 as usize].is_pointer
    }

    /// Whether a term may be an address, as opposed to a number or to the distance between two.
    pub(super) fn makes_pointer(&self, node: &Node) -> bool {
        match node {
            Node::Apply(Op::Address(_) | Op::Answer(_), ..) => true,
            Node::Apply(Op::Variable { sort, .. } | Op::Named(_, sort), ..) => *sort == Sort::Pointer,
            Node::Apply(Op::Load(cell) | Op::Table(_, cell), ..) => cell.ty == Scalar::Pointer,
            Node::Apply(Op::Scan(..), _, range) => *range == self.address.range(),
            Node::Choice(cases) => cases.iter().any(|(_, value)| self.is_pointer(*value)),
            Node::Sum(parts, _) => {
                let pointers = parts.iter().filter(|(part, _)| self.is_pointer(*part));
                pointers.fold(0i128, |sum, (_, factor)| sum.wrapping_add(*factor)) != 0
            }
            Node::Wrap(width, inner) => width.bits >= self.address.bits && self.is_pointer(*inner),
            _ => false,
        }
    }
}

fn unsigned(ty: Scalar) -> Scalar {
    if let Scalar::Int { bits, .. } = ty { Scalar::Int { bits, signed: false } } else { ty }
}

/// `None` if it holds a union, whose members C lets one read as another.
fn gather_scalars(types: &Types, id: TypeId, found: &mut Vec<Scalar>) -> Option<()> {
    match (types.bare(id), types.record(id)) {
        (_, Some(record)) if record.is_union => None,
        (_, Some(record)) => record.fields.iter().try_for_each(|it| gather_scalars(types, it.ty, found)),
        (Type::Array { element, .. }, _) => gather_scalars(types, *element, found),
        _ => types.scalar(id).map(|it| found.push(it)),
    }
}

/// How the scalar at an offset is selected, and its type.
fn member_at(types: &Types, id: TypeId, offset: u64) -> Option<(String, TypeId)> {
    let (step, inner, rest) = match (types.bare(id), types.record(id)) {
        (_, Some(record)) if !record.is_union => {
            let field = record.fields.iter().rfind(|it| it.offset <= offset)?;
            (
                field.name.as_ref().map(|name| format!(".{name}")).unwrap_or_default(),
                field.ty,
                offset - field.offset,
            )
        }
        (Type::Array { element, .. }, _) => {
            ("[…]".into(), *element, offset.checked_rem(types.size(*element)?)?)
        }
        _ => return types.scalar(id).filter(|_| offset == 0).map(|_| (String::new(), id)),
    };
    member_at(types, inner, rest).map(|(path, id)| (step + &path, id))
}
