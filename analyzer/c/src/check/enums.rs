//! Enumerations, held in the integer type that GCC picks.

use pathlens_ir::{Enum, EnumId, Name, Type, TypeId};

use super::scopes::Binding;
use super::types::Rank;
use super::{Checked, Checker, error};
use crate::syntax::{Kind, Node};

impl<'a> Checker<'a> {
    pub(super) fn enumeration(&mut self, node: Node<'a>) -> Checked<TypeId> {
        let (tag, list) = (node.find(Kind::Name).map(Node::text), node.find(Kind::Enumerators));
        let known = tag.and_then(|tag| if list.is_some() { self.own_tag(tag) } else { self.lookup_tag(tag) });
        let ty = known.unwrap_or_else(|| self.new_enum(tag));
        let Type::Enum(id) = self.types[ty] else {
            return Err(error(node, format!("this tag already names {}", self.types.show(ty))));
        };
        let Some(list) = list else { return Ok(ty) };

        let constants = self.enumerators(list)?;
        let fixed = node.find(Kind::Specifiers).map(|node| self.specifiers(Some(node))).transpose()?;
        let attributes = self.type_attributes(node)?;
        let is_short = attributes.is_packed || self.types.target.has_short_enums;
        let smallest = if is_short { Rank::Char } else { Rank::Int };
        let underlying = match &fixed {
            Some(fixed) if matches!(self.types.bare(fixed.ty), Type::Bool | Type::Int { .. }) => fixed.ty,
            Some(_) => return Err(error(node, "an enum's type must be an integer type")),
            None if self.types.target.is_msvc && !is_short => self.types.int,
            None => self.holding(smallest, &constants),
        };
        let underlying = self.resized_enum(underlying, &attributes);
        if !self.types.enums[id.index()].constants.is_empty() {
            return Err(error(node.child(0), format!("{} is defined twice", self.types.show(ty))));
        }
        if self.sized_early.get_mut().contains(&id) && self.types.scalar(ty) != self.types.scalar(underlying)
        {
            return Err(error(
                node.child(0),
                format!("{} is used before it is defined", self.types.show(ty)),
            ));
        }
        self.types.enums[id.index()] = Enum { tag: tag.cloned(), underlying, constants: constants.clone() };
        for (name, number) in &constants {
            if fixed.is_some() || !self.fits(*number, self.types.int) {
                self.bind_constant(name, *number, ty);
            }
        }
        Ok(ty)
    }

    /// An enum with no definition yet is taken for an `unsigned int`, and its definition must then agree.
    pub(super) fn note_size_needed(&self, ty: TypeId) {
        if let Type::Enum(id) = *self.types.bare(ty)
            && self.types.enums[id.index()].constants.is_empty()
        {
            self.sized_early.borrow_mut().insert(id);
        }
    }

    pub(super) fn fits(&self, number: i128, ty: TypeId) -> bool {
        self.types.int_type(ty).is_some_and(|ty| ty.holds(number))
    }

    fn new_enum(&mut self, tag: Option<&Name>) -> TypeId {
        let id = EnumId::new(self.types.enums.len());
        let underlying = self.types.integer(Rank::Int, false);
        self.types.enums.push(Enum { tag: tag.cloned(), underlying, constants: vec![] });
        let ty = self.types.intern(Type::Enum(id));
        self.bind_tag(tag, ty);
        self.note_lasting_declaration();
        ty
    }

    fn enumerators(&mut self, list: Node<'a>) -> Checked<Vec<(Name, i128)>> {
        let (mut constants, mut next) = (vec![], 0);
        for enumerator in list.children() {
            let name = enumerator.text();
            let number =
                enumerator.children().nth(1).map_or(Ok(next), |value| self.integer_constant(value))?;
            let constant = (name.clone(), number);
            let ty = match self.fits(number, self.types.int) {
                true => self.types.int,
                false => self.holding(Rank::Int, std::slice::from_ref(&constant)),
            };
            if self.bind_constant(name, number, ty).is_some() {
                return Err(error(enumerator, format!("`{name}` is declared twice")));
            }
            constants.push(constant);
            next = number.wrapping_add(1);
        }
        Ok(constants)
    }

    fn bind_constant(&mut self, name: &Name, number: i128, ty: TypeId) -> Option<Binding> {
        self.bind(name, Binding::Constant(self.wrap(number, ty), ty))
    }

    /// The first type that holds every value. It is unsigned unless one is negative.
    fn holding(&self, smallest: Rank, constants: &[(Name, i128)]) -> TypeId {
        let signed = constants.iter().any(|(_, number)| *number < 0);
        let ranks = Rank::ALL.into_iter().filter(|rank| *rank >= smallest);
        (ranks.map(|rank| self.types.integer(rank, signed)))
            .find(|ty| constants.iter().all(|(_, number)| self.fits(*number, *ty)))
            .unwrap_or(self.types.integer(Rank::Int128, signed))
    }
}
