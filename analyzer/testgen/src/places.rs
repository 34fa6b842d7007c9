//! C expressions for the places in a test's variables and objects.

use std::collections::{HashMap, HashSet};

use pathlens_ir::{Member, Name, Type, TypeRef};
use pathlens_search::{Binding, Step};

use crate::storage::{Form, Storage};
use crate::values::Values;
use crate::{Result, unwritable};

/// An lvalue, and what it takes to reach it.
pub(crate) struct Place {
    pub(crate) text: String,
    /// The part after the variable's name, if an initializer can name it so.
    pub(crate) designator: Option<String>,
    /// Each union on the way to it, with the member that it lies in.
    pub(crate) choices: Vec<(String, Name)>,
    pub(crate) is_const: bool,
    pub(crate) is_bit_field: bool,
    /// `None` for a byte.
    pub(crate) ty: Option<TypeRef>,
}

impl Values<'_> {
    pub(crate) fn is_byte(&self, place: &Place) -> bool {
        place.ty.is_none_or(|ty| {
            let types = self.types(ty);
            matches!(types.bare(ty.id), Type::Int { .. })
                && types.size(ty.id) == Some(1)
                && !types.qualifiers(ty.id).volatile
        })
    }

    /// A statement that gives a binding its value, `const` or not.
    pub(crate) fn assignment(&self, place: &Place, binding: &Binding) -> Result<String> {
        let value = self.value(&binding.value, place.ty)?;
        match place.ty {
            _ if place.is_const && place.is_bit_field => {
                Err(unwritable(format!("`{}` is a `const` bit-field that cannot be set", binding.name)))
            }
            Some(ty) if place.is_const => {
                Ok(format!("*({})&{} = {value};", self.declare_writable(ty, "*")?, place.text))
            }
            _ => Ok(format!("{} = {value};", place.text)),
        }
    }

    /// A scalar inside a variable of type `ty`.
    pub(crate) fn in_variable(&self, name: &str, ty: TypeRef, steps: &[Step]) -> Result<Place> {
        self.follow(name, &format!("&{name}"), Some(ty), steps)
    }

    /// A scalar among the elements that `pointer` leads to. With `is_single`, there is taken to be one.
    fn behind(
        &self,
        (pointer, is_single): (&str, bool),
        element: Option<TypeRef>,
        steps: &[Step],
    ) -> Result<Place> {
        match steps.split_first() {
            Some((Step::Index(index), rest)) => {
                let mut place = self.follow(&format!("{pointer}[{index}]"), pointer, element, rest)?;
                if let Some(member) = place.text.strip_prefix(&format!("{pointer}[0].")).filter(|_| is_single)
                {
                    place.text = format!("{pointer}->{member}");
                }
                place.designator = place.designator.map(|inner| format!("[{index}]{inner}"));
                Ok(place)
            }
            Some(_) => self.follow(pointer, pointer, element, steps),
            None => self.behind((pointer, is_single), element, &[Step::Index(0)]),
        }
    }

    fn behind_cast(&self, pointer: &str, element: TypeRef, steps: &[Step]) -> Result<Place> {
        let cast = self.declare_writable(element, &self.pointer_declarator(Some(element), ""))?;
        self.behind((&format!("(({cast}){pointer})"), true), Some(element), steps)
    }

    pub(crate) fn in_object(&self, index: usize, steps: &[Step]) -> Result<Place> {
        let (Storage { name, element, form }, first) = (&self.storage[index], self.test.objects[index].first);
        let skipped = first * self.element_size(*element);
        let mut steps = steps.to_vec();
        match steps.first_mut() {
            Some(Step::Index(index)) => *index -= first,
            Some(Step::View { offset, .. } | Step::Byte(offset)) => *offset -= skipped,
            _ => {}
        }
        match (form, element) {
            (Form::Single, Some(ty)) => {
                self.in_variable(name, *ty, steps.strip_prefix(&[Step::Index(0)]).unwrap_or(&steps))
            }
            _ => self.behind((name, self.test.objects[index].count <= 1), *element, &steps),
        }
    }

    /// Walks from the lvalue `text`, whose address is `address`, to a scalar.
    fn follow(&self, text: &str, address: &str, ty: Option<TypeRef>, steps: &[Step]) -> Result<Place> {
        let designator = Some(String::new());
        let mut place = Place {
            text: text.into(),
            designator,
            choices: vec![],
            is_const: false,
            is_bit_field: false,
            ty,
        };
        for step in steps {
            match step {
                Step::Byte(offset) => {
                    (place.text, place.designator, place.ty) =
                        (format!("((unsigned char *){address})[{offset}]"), None, None);
                }
                Step::View { offset, element } => {
                    let align = self.types(*element).layout(element.id).map_or(1, |layout| layout.align);
                    if !offset.unsigned_abs().is_multiple_of(align) {
                        return Err(unwritable(
                            "the path uses memory at an address that is not aligned for its type",
                        ));
                    }
                    let moved = format!("((char *){address} + {offset})");
                    let start = if *offset == 0 { address } else { &moved };
                    return Ok(Place { designator: None, ..self.behind_cast(start, *element, &steps[1..])? });
                }
                _ => self.step(&mut place, step)?,
            }
        }
        Ok(place)
    }

    fn step(&self, place: &mut Place, step: &Step) -> Result<()> {
        let lost = || unwritable(format!("`{}` has no such part", place.text));
        let ty = place.ty.ok_or_else(lost)?;
        let types = self.types(ty);
        let (suffix, inner) = match (step, types.bare(ty.id)) {
            (Step::Index(index), Type::Array { element, .. }) => (format!("[{index}]"), *element),
            (Step::Field(name), _) => {
                let Member { field, is_in_union, .. } = types.member(ty.id, name).ok_or_else(lost)?;
                place.is_bit_field = field.bits.is_some();
                place.choices.extend(is_in_union.then(|| (place.text.clone(), name.clone())));
                (format!(".{name}"), field.ty)
            }
            _ => return Err(lost()),
        };
        place.is_const |= types.qualifiers(inner).constant;
        place.text.push_str(&suffix);
        place.designator.iter_mut().for_each(|designator| designator.push_str(&suffix));
        place.ty = Some(ty.with(inner));
        Ok(())
    }
}

/// An initializer keeps only one member of a union, and leaves its other bytes open.
pub(crate) fn keep_one_member_each(places: &mut [(Place, &Binding)]) {
    let has_casts = places.iter().any(|(it, _)| it.designator.is_none());
    let mut members = HashMap::<String, HashSet<Name>>::new();
    for (union, member) in places.iter().flat_map(|(it, _)| it.choices.clone()) {
        members.entry(union).or_default().insert(member);
    }
    for (place, _) in places {
        let is_contested = place.choices.iter().any(|(union, _)| has_casts || members[union].len() > 1);
        place.designator.take_if(|_| is_contested);
    }
}

/// Such as `.a[2].b`.
pub(crate) fn spelled_steps(steps: &[Step]) -> String {
    let step = |step: &Step| match step {
        Step::Field(name) => format!(".{name}"),
        Step::Index(index) => format!("[{index}]"),
        Step::View { .. } | Step::Byte(_) => String::new(),
    };
    steps.iter().map(step).collect()
}
