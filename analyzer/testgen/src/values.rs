//! C expressions for the places and the values of one test.

use pathlens_explore::{Binding, Datum, Object, ObjectKind, Step, Test};
use pathlens_ir::{Field, Program, SymbolRef, Type, TypeId, TypeRef, Types};

use crate::unnamed::declare_by_example;
use crate::{Result, literal, unwritable};

/// How one of the test's objects is declared.
pub(crate) struct Storage {
    pub(crate) name: String,
    /// `None` for bytes.
    pub(crate) element: Option<TypeRef>,
    pub(crate) form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// A plain variable.
    Single,
    Array,
    /// A pointer to memory from `malloc`.
    Heap,
    Function,
    /// A `FILE` that is printed to, for which the test passes `stdout`.
    Stream,
}

/// An lvalue, and what it takes to reach it.
pub(crate) struct Place {
    pub(crate) text: String,
    /// The part after the variable's name, if an initializer can name it so.
    pub(crate) designator: Option<String>,
    pub(crate) is_const: bool,
    is_bit_field: bool,
    /// `None` for a byte.
    pub(crate) ty: Option<TypeRef>,
}

#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    pub(crate) program: &'a Program,
    pub(crate) test: &'a Test,
    /// One for each of the test's objects.
    pub(crate) storage: &'a [Storage],
    /// The array through which a stub, which cannot see the test's variables, reaches its objects.
    pub(crate) table: Option<&'a str>,
}

impl Values<'_> {
    /// A scalar inside a variable of type `ty`.
    pub(crate) fn in_variable(&self, name: &str, ty: TypeRef, steps: &[Step]) -> Result<Place> {
        self.follow(name, &format!("&{name}"), Some(ty), steps)
    }

    /// A scalar among the elements that `pointer` leads to.
    pub(crate) fn behind(&self, pointer: &str, element: Option<TypeRef>, steps: &[Step]) -> Result<Place> {
        match steps.split_first() {
            Some((Step::Index(index), rest)) => {
                let mut place = self.follow(&format!("{pointer}[{index}]"), pointer, element, rest)?;
                place.designator = place.designator.map(|inner| format!("[{index}]{inner}"));
                Ok(place)
            }
            Some(_) => self.follow(pointer, pointer, element, steps),
            None => self.behind(pointer, element, &[Step::Index(0)]),
        }
    }

    /// A scalar among the elements that a stand-in's parameter of type `ty` leads to.
    pub(crate) fn behind_argument(
        &self,
        name: &str,
        ty: TypeRef,
        element: TypeRef,
        steps: &[Step],
    ) -> Result<Place> {
        let bare = |ty: TypeRef| ty.with(self.types(ty).bare_id(ty.id));
        if self.types(element).size(element.id).is_none() {
            self.behind(&format!("((unsigned char *){name})"), None, steps)
        } else if self.pointee(ty).is_some_and(|declared| bare(declared) == bare(element)) {
            self.behind(name, Some(element), steps)
        } else {
            let cast = self.declare_writable(element, &self.pointer_declarator(Some(element), ""))?;
            self.behind(&format!("(({cast}){name})"), Some(element), steps)
        }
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
            _ => self.behind(name, *element, &steps),
        }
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

    /// A statement that compares `actual` with its expected value, unless that is nothing to check.
    pub(crate) fn check(&self, actual: &str, expected: &Datum, ty: Option<TypeRef>) -> Option<String> {
        let is_function =
            ty.and_then(|ty| self.pointee(ty)).is_some_and(|to| self.types(to).signature(to.id).is_some());
        let kind = match expected {
            Datum::Indeterminate => return None,
            Datum::Unsigned(_) if ty.and_then(|ty| self.pointee(ty)).is_some() => "_POINTER",
            Datum::Signed(value) if i64::try_from(*value).is_ok() => "_INT",
            Datum::Unsigned(value) if u64::try_from(*value).is_ok() => "_UINT",
            Datum::Signed(_) | Datum::Unsigned(_) => "",
            Datum::Float(_) | Datum::Double(_) => "_FLOAT",
            Datum::Text(text) => return Some(format!("PL_CHECK_TEXT({actual}, {});", literal::string(text))),
            _ if is_function => "",
            _ => "_POINTER",
        };
        let is_wide = ty.is_some_and(|ty| self.types(ty).size(ty.id) > Some(8));
        Some(match self.value(expected, ty) {
            Ok(expected) if kind.is_empty() || is_wide => format!("PL_CHECK({actual} == {expected});"),
            Ok(expected) => format!("PL_CHECK{kind}({actual}, {expected});"),
            // It points to something that only the source can name.
            Err(_) => format!("PL_CHECK({actual} != NULL);"),
        })
    }

    pub(crate) fn check_place(&self, place: &Place, expected: &Datum) -> Option<String> {
        self.check(&place.text, expected, place.ty)
    }

    pub(crate) fn is_byte(&self, place: &Place) -> bool {
        place.ty.is_none_or(|ty| {
            let types = self.types(ty);
            matches!(types.bare(ty.id), Type::Int { .. })
                && types.size(ty.id) == Some(1)
                && !types.qualifiers(ty.id).volatile
        })
    }

    pub(crate) fn value_for(&self, place: &Place, value: &Datum) -> Result<String> {
        self.value(value, place.ty)
    }

    /// An expression that converts to `ty` with no warning.
    pub(crate) fn value(&self, value: &Datum, ty: Option<TypeRef>) -> Result<String> {
        let types = ty.map_or(&self.program.main().types, |ty| self.types(ty));
        let id = ty.filter(|ty| ty.unit == 0).map(|ty| ty.id);
        let pointee = ty.and_then(|ty| self.pointee(ty));
        Ok(match value {
            // Another member of a union has put a number there.
            Datum::Unsigned(value) if pointee.is_some() => format!("(void *){value:#x}"),
            Datum::Signed(value) if ty.is_none() => (*value as u8).to_string(),
            Datum::Signed(value) => literal::signed(types, id, *value),
            Datum::Unsigned(value) => literal::unsigned(types, id, *value),
            Datum::Float(bits) => {
                literal::float(f32::from_bits(*bits).into(), format!("{:?}", f32::from_bits(*bits)), "f")
            }
            Datum::Double(bits) => {
                literal::float(f64::from_bits(*bits), format!("{:?}", f64::from_bits(*bits)), "")
            }
            Datum::Null => "NULL".into(),
            Datum::Indeterminate => "0".into(),
            Datum::Text(text) if pointee.is_some_and(|to| types.is_plain_char(to.id)) => {
                literal::string(text)
            }
            Datum::Text(text) => format!("(void *){}", literal::string(text)),
            Datum::Pointer { object, offset } => self.object_address(object, *offset, pointee)?,
            Datum::Symbol { key, offset } => {
                let (name, at) = self.global(key)?;
                let own = self.program.type_of(at);
                match self.types(own).bare(own.id) {
                    Type::Function(_) => name.to_owned(),
                    Type::Array { element, .. } => {
                        self.address(name, Some(own.with(*element)), *offset, pointee)
                    }
                    _ => self.address(&format!("&{name}"), Some(own), *offset, pointee),
                }
            }
        })
    }

    /// The name that the test's file has for a symbol, and the symbol as that file declares it.
    pub(crate) fn global(&self, key: &str) -> Result<(&str, SymbolRef)> {
        if let Some((function, local)) = key.split_once("::") {
            return Err(unwritable(format!("it depends on `{local}`, a static local of `{function}`")));
        }
        let mut declared = self.program.main().symbol_ids().map(|id| SymbolRef { unit: 0, id });
        match declared.find(|at| **self.program.key(*at) == *key && !key.starts_with('.')) {
            Some(at) => Ok((&self.program.symbol(at).name, at)),
            None => Err(unwritable(format!("it depends on `{key}`, which this file cannot name"))),
        }
    }

    /// The source's declaration of a function that another file defines.
    pub(crate) fn neighbor(&self, name: &str) -> Option<SymbolRef> {
        let own = self.program.main();
        let id = own.symbol_ids().find(|id| *own.symbol(*id).name == *name)?;
        let definer = self.program.resolve(0, id);
        (definer.unit != 0 && self.program.function(definer).is_some()).then_some(SymbolRef { unit: 0, id })
    }

    pub(crate) fn object(&self, name: &str) -> Option<(usize, &Object)> {
        self.test.objects.iter().enumerate().find(|(_, object)| *object.name == *name)
    }

    /// Declares a variable that can be assigned to.
    pub(crate) fn declare_writable(&self, ty: TypeRef, name: &str) -> Result<String> {
        let types = self.types(ty);
        let mut id = ty.id;
        while let Type::Alias { of, .. } | Type::Qualified { of, .. } = types[id]
            && types.qualifiers(id).constant
            && types.declare(of, "").is_some()
        {
            id = of;
        }
        declare(self.program, ty.with(id), name)
    }

    pub(crate) fn pointer_declarator(&self, element: Option<TypeRef>, name: &str) -> String {
        let is_array = element.is_some_and(|ty| matches!(self.types(ty).bare(ty.id), Type::Array { .. }));
        if is_array { format!("(*{name})") } else { format!("*{name}") }
    }

    pub(crate) fn element_size(&self, element: Option<TypeRef>) -> i64 {
        element.and_then(|ty| self.types(ty).size(ty.id)).map_or(1, |size| size.max(1) as i64)
    }

    pub(crate) fn types(&self, of: TypeRef) -> &Types {
        self.program.types(of)
    }

    pub(crate) fn pointee(&self, ty: TypeRef) -> Option<TypeRef> {
        self.types(ty).pointee(ty.id).map(|to| ty.with(to))
    }

    /// A pointer to the start of an object's storage.
    pub(crate) fn start(&self, index: usize) -> String {
        let Storage { name, form, .. } = &self.storage[index];
        if *form == Form::Single { format!("&{name}") } else { name.clone() }
    }

    fn object_address(&self, name: &str, offset: i64, pointee: Option<TypeRef>) -> Result<String> {
        let unknown = || unwritable(format!("it points to `{name}`, which a test cannot make"));
        let (index, object) = self.object(name).ok_or_else(unknown)?;
        let storage = &self.storage[index];
        let offset = offset - object.first * self.element_size(storage.element);
        match self.table {
            _ if storage.form == Form::Function => Ok(storage.name.clone()),
            Some(_) if object.kind == ObjectKind::Allocated => Err(unknown()),
            Some(table) if offset == 0 => Ok(format!("{table}[{index}]")),
            Some(table) => Ok(format!("(void *)((char *){table}[{index}] + {offset})")),
            None => Ok(self.address(&self.start(index), storage.element, offset, pointee)),
        }
    }

    /// `offset` bytes past `start`, which points to an `element`.
    fn address(
        &self,
        start: &str,
        element: Option<TypeRef>,
        offset: i64,
        pointee: Option<TypeRef>,
    ) -> String {
        let size = self.element_size(element);
        let fits = element.zip(pointee).is_some_and(|(own, wanted)| {
            let types = self.types(own);
            let loses_qualifier = own != wanted && types.qualifiers(own.id) != Default::default();
            own.unit == wanted.unit && types.bare_id(own.id) == types.bare_id(wanted.id) && !loses_qualifier
        });
        match (offset, offset % size == 0) {
            (0, _) if fits => start.to_owned(),
            (0, _) => format!("(void *){start}"),
            (_, true) if fits => format!("{start} + {}", offset / size),
            _ => format!("(void *)((char *){start} + {offset})"),
        }
    }

    /// Walks from the lvalue `text`, whose address is `address`, to a scalar.
    fn follow(&self, text: &str, address: &str, ty: Option<TypeRef>, steps: &[Step]) -> Result<Place> {
        let mut place = Place {
            text: text.into(),
            designator: Some(String::new()),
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
                    let start = if *offset == 0 {
                        address.to_owned()
                    } else {
                        format!("((char *){address} + {offset})")
                    };
                    let cast =
                        self.declare_writable(*element, &self.pointer_declarator(Some(*element), ""))?;
                    let inner = self.behind(&format!("(({cast}){start})"), Some(*element), &steps[1..])?;
                    return Ok(Place { designator: None, ..inner });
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
                let (field, is_in_union) = find_field(types, ty.id, name).ok_or_else(lost)?;
                place.is_bit_field = field.bits.is_some();
                // An initializer keeps only one member of a union.
                place.designator.take_if(|_| is_in_union);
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

/// Declares `name` in the test's file, which sees only the first unit's types.
pub(crate) fn declare(program: &Program, ty: TypeRef, name: &str) -> Result<String> {
    let types = program.types(ty);
    let by_example = || declare_by_example(program.main(), (ty.unit == 0).then_some(ty.id)?, name);
    let declaration = types
        .declare(ty.id, name)
        .or_else(by_example)
        .ok_or_else(|| unwritable("it needs a type that has no name"))?;
    let own = &program.main().types;
    let is_same =
        |id| own.size(id) == types.size(ty.id) && own.declare(id, name).as_ref() == Some(&declaration);
    let is_visible = ty.unit == 0 || own.ids().any(is_same);
    if is_visible {
        Ok(declaration)
    } else {
        Err(unwritable(format!("only another file can declare `{declaration}`")))
    }
}

/// Looks through anonymous members too, and says whether the way passes a union.
fn find_field<'a>(types: &'a Types, ty: TypeId, name: &str) -> Option<(&'a Field, bool)> {
    let record = types.record(ty)?;
    let (field, is_in_union) = record.fields.iter().find_map(|field| match &field.name {
        Some(own) => (**own == *name).then_some((field, false)),
        None => find_field(types, field.ty, name),
    })?;
    Some((field, is_in_union || record.is_union))
}
