//! Declarators: the pointers, arrays and parameter lists around a name.

use pathlens_ir::{Layout, Qualifiers, Type, TypeId};

use super::attributes::Attributes;
use super::scopes::{Binding, Scope};
use super::specifiers::{Specified, add_qualifier};
use super::{Checked, Checker, error};
use crate::syntax::{Extent, Kind, Node};

pub(super) struct Declared<'a> {
    pub name: Option<Node<'a>>,
    pub ty: TypeId,
    pub attributes: Attributes,
    /// If the name is a function's, and the declarator says so itself.
    pub parameters: Option<Vec<DeclaredParameter<'a>>>,
    /// Whether an array in it has a length that is not constant.
    pub has_variable_length: bool,
    /// What `* __attribute__((aligned))` makes of the type's alignment, which it may also lower.
    pub pointer_align: Option<u64>,
    /// The attributes before this word are a pointer's, if one was derived.
    pointer_end: Option<usize>,
    /// The declarator that was applied last, which gives the top of the type.
    outermost: Option<Node<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct DeclaredParameter<'a> {
    pub name: Option<Node<'a>>,
    /// Arrays and functions are adjusted to pointers.
    pub ty: TypeId,
    pub declared_length: Option<u64>,
    pub length_parameter: Option<usize>,
    pub is_restricted: bool,
    /// Its declaration, if that has lengths to work out when the function starts.
    pub variable: Option<Node<'a>>,
}

impl<'a> Checker<'a> {
    pub(super) fn declarator(&mut self, base: &Specified, node: Option<Node<'a>>) -> Checked<Declared<'a>> {
        let mut declared = Declared {
            name: None,
            ty: base.ty,
            attributes: base.attributes.clone(),
            parameters: None,
            has_variable_length: false,
            pointer_align: None,
            pointer_end: None,
            outermost: None,
        };
        let mut next = node;
        while let Some(node) = next {
            self.declarator_attributes(node, &mut declared)?;
            self.check_shape(declared.ty, node.extent())?;
            if node.kind() == Kind::Name {
                declared.name = Some(node);
                break;
            }
            (declared.parameters, declared.outermost) = (None, Some(node));
            match node.kind() {
                Kind::PointerDeclarator => self.derive_pointer(node, &mut declared)?,
                Kind::ArrayDeclarator => self.derive_array(node.last_child(), &mut declared)?,
                _ => self.derive_function(node.last_child(), &mut declared)?,
            }
            next = node.children().find(|child| is_declarator(*child));
        }
        declared.ty = self.resized(declared.ty, &declared.attributes);
        Ok(declared)
    }

    /// For a node that is specifiers and at most one declarator, as a parameter or a type's name is.
    pub(super) fn sole_declarator(&mut self, node: Node<'a>) -> Checked<Declared<'a>> {
        let specified = self.specifiers(Some(node.child(0)))?;
        self.declarator(&specified, node.children().nth(1))
    }

    pub(super) fn adjust_parameter(&mut self, declared: &Declared<'a>) -> DeclaredParameter<'a> {
        let declared_length = self.types.array(declared.ty).and_then(|(_, length)| length);
        let ty = self.types.decayed(declared.ty).unwrap_or(declared.ty);
        let is_restricted = self.is_restricted(declared);
        DeclaredParameter {
            name: declared.name,
            ty,
            declared_length,
            length_parameter: None,
            is_restricted,
            variable: None,
        }
    }

    pub(super) fn is_restricted(&self, declared: &Declared<'a>) -> bool {
        let mut ty = declared.ty;
        while let Type::Qualified { of, .. } = self.types[ty] {
            ty = of;
        }
        declared.outermost.map_or_else(|| self.restricted_aliases.contains(&ty), has_restrict)
    }

    pub(super) fn layout_of(&self, ty: TypeId, at: Extent) -> Checked<Layout> {
        self.note_size_needed(ty);
        let incomplete = || self.error(at, format!("{} is an incomplete type", self.types.show(ty)));
        let mut layout = self.types.layout(ty).ok_or_else(incomplete)?;
        // What one instruction can exchange is aligned for it. GCC leaves arrays of such types as they are.
        if matches!(layout.size, 2 | 4 | 8 | 16)
            && self.types.qualifiers(ty).atomic
            && !self.types.is_array(ty)
        {
            layout.align = layout.align.max(layout.size.min(self.types.target.largest_alignment()));
        }
        Ok(layout)
    }

    pub(super) fn check_size(&self, size: u128, at: Extent) -> Checked<u64> {
        let limit: u128 = 1 << (self.types.target.pointer.bits() - 1);
        let too_large =
            || self.error(at, format!("this type is too large: the limit is {} bytes", limit - 1));
        (size < limit).then_some(size as u64).ok_or_else(too_large)
    }

    fn declarator_attributes(&mut self, node: Node<'a>, declared: &mut Declared<'a>) -> Checked {
        let (Extent { start, end }, into) = (node.extent(), &mut declared.attributes);
        if declared.pointer_end != Some(start) && (start == 0 || &**node.word(start - 1) != "}") {
            self.read_attributes(node, start, into)?;
        }
        let has_label = self.here.words.get(end).is_some_and(|word| word.class == "asm");
        (end..=end + usize::from(has_label)).try_for_each(|word| self.read_attributes(node, word, into))
    }

    fn derive_pointer(&mut self, node: Node<'a>, declared: &mut Declared<'a>) -> Checked {
        let (mut qualifiers, first) = (Qualifiers::default(), node.extent().start + 1);
        let mut last = first;
        for qualifier in node.children().filter(|child| child.kind() == Kind::Qualifier) {
            add_qualifier(&mut qualifiers, qualifier.text());
            last = qualifier.extent().end;
        }
        let attributes = &mut declared.attributes;
        let (align, is_packed) = (attributes.align.take(), attributes.is_packed);
        (first..=last).try_for_each(|word| self.read_attributes(node, word, attributes))?;
        attributes.is_packed = is_packed;
        declared.pointer_align = std::mem::replace(&mut attributes.align, align);
        declared.pointer_end = Some(last);
        let pointer = self.types.pointer_to(declared.ty);
        declared.ty = self.types.qualify(pointer, qualifiers);
        Ok(())
    }

    fn derive_array(&mut self, bound: Node<'a>, declared: &mut Declared<'a>) -> Checked {
        let element_size = match self.types.is_unsized_array(declared.ty) {
            true => 0,
            false => self.layout_of(declared.ty, bound.extent())?.size,
        };
        let mut length = None;
        if let Some(node) = bound.children().next() {
            let value = self.integer_value(node)?;
            if let Some(number) = self.number(&value) {
                let count =
                    u64::try_from(number).map_err(|_| error(node, "an array's length cannot be negative"))?;
                self.check_size(u128::from(count) * u128::from(element_size), bound.extent())?;
                length = Some(count);
            } else if self.here.scopes.is_empty() {
                return Err(error(node, "expected a constant"));
            } else {
                declared.has_variable_length = true;
                declared.ty = self.variable_array(declared.ty, value)?;
                return Ok(());
            }
        }
        declared.ty = self.types.array_of(declared.ty, length);
        Ok(())
    }

    fn derive_function(&mut self, list: Node<'a>, declared: &mut Declared<'a>) -> Checked {
        if self.types.decayed(declared.ty).is_some() {
            return Err(error(list, "a function cannot return an array or a function"));
        }
        let returns = self.types.unqualified(declared.ty);
        declared.pointer_align = None;
        if list.kind() == Kind::ParameterNames || list.children().next().is_none() {
            let untyped = |name| DeclaredParameter {
                name: Some(name),
                ty: self.types.int,
                declared_length: None,
                length_parameter: None,
                is_restricted: false,
                variable: None,
            };
            declared.parameters = Some(list.children().map(untyped).collect());
            declared.ty = self.types.unprototyped(returns);
            return Ok(());
        }
        let scope = Scope { is_prototype: true, ..Scope::default() };
        let parameters = self.in_scope(scope, |checker| checker.parameter_list(list))?;
        let types = parameters.iter().map(|parameter| self.types.unqualified(parameter.ty)).collect();
        declared.ty = self.types.function(returns, types, list.find(Kind::Ellipsis).is_some());
        declared.parameters = Some(parameters);
        Ok(())
    }

    fn parameter_list(&mut self, list: Node<'a>) -> Checked<Vec<DeclaredParameter<'a>>> {
        let mut parameters: Vec<DeclaredParameter> = vec![];
        for node in list.children().filter(|node| node.kind() == Kind::Parameter) {
            let declared = self.sole_declarator(node)?;
            let mut parameter = self.adjust_parameter(&declared);
            parameter.variable = declared.has_variable_length.then_some(node);
            parameter.length_parameter = declared.outermost.and_then(length_name).and_then(|length| {
                parameters
                    .iter()
                    .position(|earlier| earlier.name.is_some_and(|name| name.text() == length.text()))
            });
            if self.types.is_void(parameter.ty) {
                if parameter.name.is_none() && list.children().count() == 1 {
                    break;
                }
                return Err(error(node, "a parameter cannot have type `void`"));
            }
            if let Some(name) = parameter.name {
                self.bind(name.text(), Binding::Unsupported("parameter of a prototype", parameter.ty));
            }
            parameters.push(parameter);
        }
        Ok(parameters)
    }
}

pub(super) fn is_declarator(node: Node) -> bool {
    matches!(
        node.kind(),
        Kind::Name | Kind::PointerDeclarator | Kind::ArrayDeclarator | Kind::FunctionDeclarator
    )
}

/// Whether it is `*restrict p` or `a[restrict]`.
fn has_restrict(declarator: Node) -> bool {
    let words = match declarator.kind() {
        Kind::PointerDeclarator => declarator.words(),
        Kind::ArrayDeclarator => declarator.last_child().words(),
        _ => return false,
    };
    let mut qualifiers = words.iter().skip(1).take_while(|word| matches!(word.class, "const" | "static"));
    qualifiers.any(|word| word.text.trim_matches('_') == "restrict")
}

/// The `n` of `a[n]`.
fn length_name(declarator: Node) -> Option<Node> {
    let bound = (declarator.kind() == Kind::ArrayDeclarator).then(|| declarator.last_child())?;
    bound.children().next().filter(|length| length.words().len() == 1)
}
