//! The `__atomic` and `__sync` built-ins, as the plain operations that they are in a single thread, between fences.

use pathlens_ir::{FENCE, Qualifiers};

use super::expressions::unsupported;
use super::{Checked, Checker};
use crate::syntax::{Extent, Node};
use crate::typed::{Expr, ExprKind};

/// An operation written out as assignments.
struct Steps<'c, 'a> {
    checker: &'c mut Checker<'a>,
    effects: Vec<Expr>,
    at: Extent,
}

impl<'a> Checker<'a> {
    pub(super) fn atomic(&mut self, name: &str, nodes: &[Node<'a>], at: Extent) -> Checked<Expr> {
        let values = self.values(nodes)?;
        values.iter().for_each(|value| self.note_escape(value));
        let unknown = unsupported(&format!("call to `{name}`"), self.types.int, at);
        if self.here.function.is_none() {
            return Ok(unknown);
        }
        let is_relaxed = |order: &Expr| self.number(order) == Some(0);
        let orders = match name {
            "__c11_atomic_init" => 0,
            _ => 1 + usize::from(name.contains("compare_exchange")),
        };
        let has_order = name.starts_with("__sync_") || !values.iter().rev().take(orders).all(is_relaxed);
        let fence = has_order.then(|| self.fence(at));
        let mut steps = Steps { checker: self, effects: vec![], at };
        let mut arguments =
            values.into_iter().rev().map(|value| steps.keep(value)).collect::<Checked<Vec<_>>>()?;
        arguments.reverse();
        steps.effects.extend(fence.clone());
        let before = steps.effects.len();
        let Some(result) = steps.operation(name, &arguments)? else { return Ok(unknown) };
        let is_only_fence = steps.effects.len() == before;
        steps.effects.extend(fence.filter(|_| !is_only_fence));
        Ok(result.after(steps.effects))
    }

    /// Lowering puts fences around each use of an `_Atomic` object.
    pub(super) fn note_if_atomic(&mut self, place: &Expr) {
        if self.types.qualifiers(place.ty).atomic && self.here.function.is_some() {
            self.fence(place.at);
        }
    }

    fn fence(&mut self, at: Extent) -> Expr {
        let void = self.types.void;
        let ty = self.types.function(void, vec![], false);
        let id = self.implicit_symbol(&FENCE.into(), ty, at.span(self.here.words));
        self.entity(id).symbol.is_public = false;
        self.function().tables.fence = Some((id, ty));
        Expr { kind: ExprKind::Fence, ty: void, at }
    }
}

impl Steps<'_, '_> {
    fn operation(&mut self, name: &str, arguments: &[Expr]) -> Checked<Option<Expr>> {
        let (types, at) = (&self.checker.types, self.at);
        let (bool, nothing) = (types.bool, Expr { kind: ExprKind::Int(0), ty: types.void, at });
        let [zero, one] = [0, 1].map(|number| self.checker.int(number, types.int, at));
        let stem = name.trim_start_matches("__atomic_").trim_start_matches("__sync_");
        if let Some(stem) = name.strip_prefix("__c11_atomic_") {
            return self.as_in_clang(stem, arguments);
        }
        Ok(Some(match (stem, arguments) {
            ("synchronize" | "thread_fence" | "signal_fence", _) => nothing,
            ("load_n", [object, _]) => self.load(object)?,
            ("load", [object, result, _]) => self.copy(result, object).map(|()| nothing)?,
            ("store_n", [object, value, _]) => self.store(object, value.clone()).map(|()| nothing)?,
            ("store", [object, value, _]) => self.copy(object, value).map(|()| nothing)?,
            ("lock_release", [object, ..]) => self.store(object, zero).map(|()| nothing)?,
            ("exchange_n" | "lock_test_and_set", [object, value, ..]) => {
                self.exchange(object, value.clone())?
            }
            ("exchange", [object, value, result, _]) => {
                let old = self.load(value).and_then(|value| self.exchange(object, value))?;
                self.store(result, old).map(|()| nothing)?
            }
            ("clear", [flag, _]) => {
                self.byte_at(flag).and_then(|flag| self.store(&flag, zero)).map(|()| nothing)?
            }
            ("test_and_set", [flag, _]) => {
                let old = self.byte_at(flag).and_then(|flag| self.exchange(&flag, one))?;
                self.checker.convert(old, bool)?
            }
            ("bool_compare_and_swap", [object, expected, new, ..]) => {
                self.swap(object, expected, new, None)?.1
            }
            ("val_compare_and_swap", [object, expected, new, ..]) => {
                self.swap(object, expected, new, None)?.0
            }
            ("compare_exchange_n" | "compare_exchange", [object, expected, new, _, _, _]) => {
                let new = if stem.ends_with("_n") { new.clone() } else { self.load(new)? };
                let value = self.load(expected)?;
                if self.checker.types.int_type(value.ty).is_none() {
                    return Ok(None);
                }
                self.swap(object, &value, &new, Some(expected))?.1
            }
            (_, [object, operand, ..]) if stem.contains("fetch") => {
                return self.modify(stem, object, operand);
            }
            _ => return Ok(None),
        }))
    }

    /// What Clang's `stdatomic.h` expands to. Unlike GCC's, these count a pointer in elements.
    fn as_in_clang(&mut self, stem: &str, arguments: &[Expr]) -> Checked<Option<Expr>> {
        let mut arguments = arguments.to_vec();
        let unread = self.checker.int(0, self.checker.types.int, self.at);
        let name = match (stem, &mut arguments[..]) {
            ("load" | "store" | "exchange", _) => format!("{stem}_n"),
            ("init" | "compare_exchange_strong" | "compare_exchange_weak", _) => {
                arguments.push(unread);
                if stem == "init" { "store_n" } else { "compare_exchange_n" }.into()
            }
            ("fetch_add" | "fetch_sub", [object, operand, _]) => {
                let held = self.target(object)?;
                if self.checker.types.is_pointer(held.ty) {
                    let stride = self.checker.stride(&held)?.unwrap_or(1);
                    let stride =
                        self.checker.int(stride.into(), self.checker.types.pointer_sized(false), self.at);
                    *operand = self.checker.operate("*", operand.clone(), stride, self.at)?;
                }
                stem.into()
            }
            _ => stem.into(),
        };
        self.operation(&name, &arguments)
    }

    /// Such as `fetch_add` or `sub_and_fetch`. It wraps, and counts a pointer in bytes.
    fn modify(&mut self, stem: &str, object: &Expr, operand: &Expr) -> Checked<Option<Expr>> {
        let verb = stem.strip_prefix("fetch_and_").or(stem.strip_prefix("fetch_")).unwrap_or(stem);
        let verb = verb.split('_').next().unwrap_or(verb);
        let operator = match verb {
            "add" => "+",
            "sub" => "-",
            "and" | "nand" => "&",
            "or" => "|",
            "xor" => "^",
            _ => return Ok(None),
        };
        let (old, at) = (self.load(object)?, self.at);
        let types = &self.checker.types;
        let Some(word) = types.size(old.ty).and_then(|size| types.integer_of_size(size, false)) else {
            return Ok(None);
        };
        let left = match types.is_pointer(old.ty) && matches!(verb, "add" | "sub") {
            true => self.byte_at(&old)?,
            false => self.checker.convert(old.clone(), word)?,
        };
        let right = self.checker.convert(operand.clone(), word)?;
        let mut new = self.checker.operate(operator, left, right, at)?;
        if verb == "nand" {
            new = self.checker.operate("^", new, self.checker.int(-1, word, at), at)?;
        }
        let new = self.checker.convert(new, old.ty).and_then(|new| self.keep(new))?;
        self.store(object, new.clone())?;
        Ok(Some(if stem.starts_with("fetch") { old } else { new }))
    }

    /// Gives the old value, and whether that was as expected. If not, it is stored at `seen`.
    fn swap(
        &mut self,
        object: &Expr,
        expected: &Expr,
        new: &Expr,
        seen: Option<&Expr>,
    ) -> Checked<(Expr, Expr)> {
        let (old, at, void) = (self.load(object)?, self.at, self.checker.types.void);
        let expected = self.checker.convert(expected.clone(), old.ty)?;
        let is_same = self.checker.operate("==", old.clone(), expected, at)?;
        let is_same = self.checker.convert(is_same, self.checker.types.bool).and_then(|it| self.keep(it))?;
        let then = self.assignment(object, new.clone())?;
        let otherwise = seen.map_or(Ok(old.clone()), |seen| self.assignment(seen, old.clone()))?;
        let [condition, then, otherwise] = [is_same.clone(), then, otherwise].map(Box::new);
        let choice = Expr {
            kind: ExprKind::Conditional { condition, then, otherwise, reuses_condition: false },
            ty: void,
            at,
        };
        self.effects.push(Expr { kind: ExprKind::Hidden(Box::new(choice)), ty: void, at });
        Ok((old, is_same))
    }

    fn exchange(&mut self, object: &Expr, value: Expr) -> Checked<Expr> {
        let old = self.load(object)?;
        self.store(object, value).map(|()| old)
    }

    fn copy(&mut self, to: &Expr, from: &Expr) -> Checked {
        self.load(from).and_then(|value| self.store(to, value))
    }

    fn load(&mut self, pointer: &Expr) -> Checked<Expr> {
        let place = self.target(pointer)?;
        let value = self.checker.read(place);
        self.keep(value)
    }

    fn store(&mut self, pointer: &Expr, value: Expr) -> Checked {
        self.assignment(pointer, value).map(|effect| self.effects.push(effect))
    }

    fn assignment(&mut self, pointer: &Expr, value: Expr) -> Checked<Expr> {
        let place = self.target(pointer)?;
        self.checker.assign(place, value, self.at)
    }

    fn target(&mut self, pointer: &Expr) -> Checked<Expr> {
        // The whole operation has its fences, so its steps need none.
        let mut place = self.checker.dereference(pointer.clone(), self.at)?;
        let qualifiers = Qualifiers { atomic: false, ..self.checker.types.qualifiers(place.ty) };
        let plain = self.checker.types.unqualified(place.ty);
        place.ty = self.checker.types.qualify(plain, qualifiers);
        Ok(place)
    }

    fn byte_at(&mut self, pointer: &Expr) -> Checked<Expr> {
        let byte = self.checker.types.char;
        let ty = self.checker.types.pointer_to(byte);
        self.checker.convert(pointer.clone(), ty)
    }

    /// Evaluates now, and gives what may be used again.
    fn keep(&mut self, value: Expr) -> Checked<Expr> {
        if matches!(value.kind, ExprKind::Int(_)) {
            return Ok(value);
        }
        let place =
            Expr { kind: ExprKind::Local(self.checker.new_local(None, value.ty)), ty: value.ty, at: self.at };
        self.effects.push(self.checker.assign(place.clone(), value, self.at)?);
        Ok(self.checker.read(place))
    }
}
