//! Pointer inputs are separate objects until the code relates them. One that the path has not yet
//! accessed can still be pointed into the other. If both have been, the exploration starts over and
//! relates them before the second access.

use pathlens_solver::BinaryOp;

use crate::faults::ends::is_an_end;
use crate::inputs::{Kind, Provenance};
use crate::machine::{Flow, Forking, Halt, Machine};
use crate::state::{Extent, State};
use crate::value::{Bits, Calculator, OFFSET_BITS, ObjectId, Pointer};
use crate::{CutReason, Input, Label, Route, ordered};

const MOST_RESTARTS: u32 = 24;
/// The width of the distance, in elements, between two pointers into one object.
const DISTANCE_BITS: u32 = 32;

impl<'p> Machine<'p> {
    /// Whether the pointer to an object is null. Asking is what allows an input to be.
    pub(crate) fn test_null(&mut self, state: &State<'p>, object: ObjectId) -> Bits {
        if let Some(shared) = self.inputs.pointee(object)
            && !state.memory.searched.contains(&object)
            && !self.inputs.found.may_be_null.contains_key(&shared.input)
        {
            self.inputs.found.may_be_null.insert(shared.input.clone(), shared.name.clone());
        }
        // Routes are compared link by link, and those into a list grow without end.
        self.charge(self.inputs.pointee(object).map_or(0, |shared| shared.input.ancestry().count()));
        self.is_null(state, object)
    }

    /// Whether pointers to two different objects are equal.
    pub(crate) fn are_equal(&mut self, state: &mut State<'p>, left: Pointer, right: Pointer) -> Flow<Bits> {
        for (one, other) in [(left, right), (right, left)] {
            if self.is_null(state, one.object) == Bits::TRUE {
                return Ok(self.test_null(state, other.object));
            }
        }
        let gap = self.terms.on_offsets(BinaryOp::Sub, left.offset, right.offset);
        let gap = self.simplify(state, gap);
        if !self.may_relate(left.object, right.object) || self.are_known_distinct(state, left, right) {
            return Ok(Bits::FALSE);
        }
        let Bits::Known(gap) = gap else {
            return Ok(match self.share_object(state, left, right)? {
                Some((left, right)) => self.terms.on_offsets(BinaryOp::Eq, left, right),
                None => Bits::FALSE,
            });
        };
        let [left_is_loose, right_is_loose] = [left, right].map(|it| self.is_loose(state, it.object));
        let is_equal =
            if right_is_loose && (!left_is_loose || self.rank(left.object) <= self.rank(right.object)) {
                self.try_alias(state, right.object, left.object, gap as i64)?
            } else if left_is_loose {
                self.try_alias(state, left.object, right.object, (gap as i64).wrapping_neg())?
            } else {
                if let (0, Some(pair)) = (gap, self.input_pair(left.object, right.object))
                    && !self.inputs.allowed.may_be_equal.contains(&pair)
                {
                    self.count_restart()?;
                    self.inputs.allowed.may_be_equal.insert(pair);
                    return Err(Halt::Related);
                }
                false
            };
        Ok(Bits::Known(is_equal.into()))
    }

    /// The offsets of two pointers in the one object that ordering or subtracting them implies.
    /// `None` if they cannot share one. `low` is the one that is likelier to be the start.
    pub(crate) fn share_object(
        &mut self,
        state: &mut State<'p>,
        low: Pointer,
        high: Pointer,
    ) -> Flow<Option<(Bits, Bits)>> {
        let is_null = [low, high].iter().any(|pointer| self.is_null(state, pointer.object) == Bits::TRUE);
        if is_null || !self.may_relate(low.object, high.object) {
            return Ok(None);
        }
        let (start, end) = if is_an_end(self, low.object) { (high, low) } else { (low, high) };
        // A read that counted on a terminator has to be judged again.
        let is_fresh =
            |object| state.memory.get(object).is_none_or(|block| block.extent != Extent::Terminated);
        if self.is_loose(state, end.object) && is_fresh(start.object) {
            self.point_into(state, end.object, start.object)?;
        } else if self.is_loose(state, start.object) && is_fresh(end.object) {
            self.point_into(state, start.object, end.object)?;
        } else {
            let pair = self.input_pair(low.object, high.object);
            let Some(pair) = pair.filter(|pair| !self.inputs.allowed.share_object.contains(pair)) else {
                return Ok(None);
            };
            self.count_restart()?;
            self.inputs.allowed.share_object.insert(pair);
            return Err(Halt::Related);
        }
        Ok(Some((self.unalias(state, low).offset, self.unalias(state, high).offset)))
    }

    /// Applies what earlier runs found to an object about to be accessed. True if it is now part of another.
    pub(crate) fn apply_known_relations(&mut self, state: &mut State<'p>, object: ObjectId) -> Flow<bool> {
        let Some(input) = self.inputs.pointee(object).map(|shared| shared.input.clone()) else {
            return Ok(false);
        };
        let partner = |(one, other): &(Input, Input)| {
            if *one == input { Some(other.clone()) } else { (*other == input).then(|| one.clone()) }
        };
        let sharing = self.inputs.allowed.share_object.iter().filter_map(partner).map(|it| (it, true));
        let equal = self.inputs.allowed.may_be_equal.iter().filter_map(partner).map(|it| (it, false));
        for (partner, shares) in sharing.chain(equal).collect::<Vec<_>>() {
            if shares {
                self.span(state, object);
            }
            let Some(partner) = self.object_in(state, &partner) else { continue };
            let partner = self.unalias(state, Pointer::to(partner));
            if partner.object == object || state.memory.get(partner.object).is_none() {
                continue;
            }
            if shares {
                // A seed in which they are apart means something else here, so a search leaves it to a replay.
                let distance = Route::Distance(input.clone(), self.input_of(partner.object)).into();
                if !self.is_replay() && self.budget.concrete.is_some() {
                    state.model = self.witness(state).clone();
                    state.seeds.retain(|seed| self.inputs.seeding.gives(*seed, &distance));
                }
                return self.point_into(state, object, partner.object).map(|()| true);
            }
            if !self.are_known_distinct(state, Pointer::to(object), partner)
                && let Bits::Known(offset) = partner.offset
                && self.try_alias(state, object, partner.object, offset as i64)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The object for an input, of several the one that this path knows.
    pub fn object_in(&self, state: &State<'p>, input: &Input) -> Option<ObjectId> {
        let all = self.inputs.objects_of(input);
        all.iter().find(|id| state.memory.get(**id).is_some()).or(all.last()).copied()
    }

    /// Forks on whether `loose` is `anchor + offset`.
    fn try_alias(
        &mut self,
        state: &mut State<'p>,
        loose: ObjectId,
        anchor: ObjectId,
        offset: i64,
    ) -> Flow<bool> {
        let stride = self.stride_of(state, anchor) as i64;
        let (mut loose_name, mut anchor_name) = (self.pointer_name(loose), self.pointer_name(anchor));
        let name = if offset == 0 {
            if anchor_name < loose_name && self.inputs.pointee(anchor).is_some() {
                std::mem::swap(&mut loose_name, &mut anchor_name);
            }
            format!("{loose_name} == {anchor_name}")
        } else if offset % stride == 0 {
            format!("{loose_name} == {anchor_name} + {}", offset / stride)
        } else {
            format!("(char *){loose_name} == (char *){anchor_name} + {offset}")
        };
        self.inputs.found.may_be_equal.extend(self.input_pair(loose, anchor));
        let target = Pointer { object: anchor, offset: Bits::offset(offset) };
        let input = Route::Coincide(self.input_of(loose), self.input_of(anchor), offset).into();
        let is_alias = self.plain_variable(&Label { input, name }, 1, false, Provenance::Shape);
        let is_alias = self.decide(state, is_alias);
        // The branch on this comparison will see only a constant.
        for exit in &self.codes[state.frame.code].blocks[state.frame.block.index()].exits {
            state.frame.loops[exit.of].is_deciding = true;
        }
        let extents = [loose, anchor].map(|object| self.inputs.object(object).map(|shared| shared.extent));
        if offset != 0 || (is_alias && extents[0] != extents[1]) {
            self.span(state, anchor);
        }
        if is_alias {
            self.bind(state, loose, target)?;
        } else {
            let (loose_null, anchor_null) = (self.is_null(state, loose), self.is_null(state, anchor));
            let are_both_null = self.terms.both(loose_null, anchor_null);
            let differ = self.terms.negate(are_both_null);
            self.assume(state, differ)?;
            state.memory.distinct.push((Pointer::to(loose), target));
        }
        Ok(is_alias)
    }

    /// Puts `loose` at some distance from `anchor`, which is an input too.
    fn point_into(&mut self, state: &mut State<'p>, loose: ObjectId, anchor: ObjectId) -> Flow {
        self.inputs.found.share_object.extend(self.input_pair(loose, anchor));
        let (loose_name, anchor_name) = (self.pointer_name(loose), self.pointer_name(anchor));
        let stride = self.stride_of(state, loose);
        let name = if stride == self.stride_of(state, anchor) {
            format!("({loose_name} - {anchor_name})")
        } else {
            format!("({loose_name} - (__typeof__({loose_name})){anchor_name})")
        };
        let width = DISTANCE_BITS.min(self.pointer_width);
        let is_bytes = self.inputs.object(loose).is_some_and(|shared| shared.provenance == Provenance::Byte);
        let provenance =
            if is_bytes || is_an_end(self, loose) { Provenance::Length } else { Provenance::State };
        let pair = (self.input_of(loose), self.input_of(anchor));
        let input = Route::Distance(pair.0.clone(), pair.1.clone()).into();
        if !self.inputs.found.placed.contains(&pair) {
            self.inputs.found.placed.push(pair);
        }
        let distance = self.plain_variable(&Label { input, name }, width, true, provenance);
        // Two null pointers are no distance apart.
        let (null, is_near) = (self.is_null(state, anchor), self.terms.equals(width, distance, 0));
        let exists = self.terms.negate(null);
        let is_possible = self.terms.either(exists, is_near);
        self.assume(state, is_possible)?;
        let distance = self.terms.cast(distance, width, OFFSET_BITS, true);
        let offset = self.terms.on_offsets(BinaryOp::Mul, distance, Bits::Known(stride));
        if let Some(Extent::Sized(total)) = self.inputs.object(anchor).map(|shared| shared.extent) {
            let is_inside = self.terms.on_offsets(BinaryOp::ULe, offset, total);
            self.assume(state, is_inside)?;
        }
        self.span(state, anchor);
        self.bind(state, loose, Pointer { object: anchor, offset })
    }

    pub(super) fn bind(&mut self, state: &mut State<'p>, loose: ObjectId, target: Pointer) -> Flow {
        let (loose_null, target_null) = (self.is_null(state, loose), self.is_null(state, target.object));
        let agree = self.terms.apply(BinaryOp::Eq, 1, loose_null, target_null);
        self.assume(state, agree)?;
        state.memory.aliases.push((loose, target));
        for (left, right) in state.memory.distinct.clone() {
            let (left, right) = (self.unalias(state, left), self.unalias(state, right));
            if left.object == right.object {
                let are_equal = self.terms.on_offsets(BinaryOp::Eq, left.offset, right.offset);
                let differ = self.terms.negate(are_equal);
                self.assume(state, differ)?;
            }
        }
        Ok(())
    }

    /// Gives up what was assumed of an input's extent.
    pub(crate) fn span(&mut self, state: &mut State<'p>, object: ObjectId) {
        if self.inputs.pointee(object).is_some() && !state.memory.spanned.contains(&object) {
            state.memory.spanned.push(object);
            if let Some(block) = state.memory.get_mut(object) {
                block.extent = Extent::Unknown;
            }
        }
    }

    fn count_restart(&mut self) -> Flow {
        self.inputs.restarts += 1;
        let is_worthwhile = self.inputs.restarts <= MOST_RESTARTS || self.forking == Forking::Never;
        if is_worthwhile { Ok(()) } else { Err(Halt::Cut(CutReason::Steps)) }
    }

    fn are_known_distinct(&mut self, state: &State<'p>, left: Pointer, right: Pointer) -> bool {
        state.memory.distinct.iter().any(|(one, other)| {
            let (one, other) = (self.unalias(state, *one), self.unalias(state, *other));
            let gap = self.terms.on_offsets(BinaryOp::Sub, left.offset, right.offset);
            [(one, other), (other, one)].into_iter().any(|(one, other)| {
                (one.object, other.object) == (left.object, right.object)
                    && self.terms.on_offsets(BinaryOp::Sub, one.offset, other.offset) == gap
            })
        })
    }

    /// A caller can pass one input for another, or the address of a global or a function.
    fn may_relate(&self, left: ObjectId, right: ObjectId) -> bool {
        let (Some(one), Some(other)) = (self.inputs.object(left), self.inputs.object(right)) else {
            return false;
        };
        let is_code = |object, kind: &Kind| matches!(kind, Kind::Function(_)) || self.is_callback(object);
        let is_nameable = !one.name.starts_with('.') && !other.name.starts_with('.');
        (one.kind == Kind::Pointee || other.kind == Kind::Pointee)
            && is_nameable
            && is_code(left, &one.kind) == is_code(right, &other.kind)
    }

    fn is_loose(&self, state: &State<'p>, object: ObjectId) -> bool {
        self.inputs.pointee(object).is_some() && state.memory.get(object).is_none()
    }

    /// Of two inputs that become one, the one of lower rank keeps its name.
    fn rank(&self, object: ObjectId) -> (usize, Input) {
        (self.ancestry(object).count(), self.input_of(object))
    }

    fn input_of(&self, object: ObjectId) -> Input {
        self.inputs.object(object).map_or_else(|| Input::outside("a local"), |shared| shared.input.clone())
    }

    fn pointer_name(&self, object: ObjectId) -> String {
        self.inputs.object(object).map(|shared| shared.pointer_name()).unwrap_or_default()
    }

    fn input_pair(&self, left: ObjectId, right: ObjectId) -> Option<(Input, Input)> {
        Some(ordered(self.inputs.pointee(left)?.input.clone(), self.inputs.pointee(right)?.input.clone()))
    }
}
