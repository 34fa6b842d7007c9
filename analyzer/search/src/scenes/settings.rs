//! The members of an invented state, as acts that set them on one that a constructor has made.

use pathlens_exec::concrete::Held;
use pathlens_exec::scene::{Act, Argument, Deed, Link, Storage};
use pathlens_ir::{Program, Scalar};

use super::author::SUBJECT;
use super::leads::array;
use crate::{Binding, Datum, Root, Step, Test};

/// How many pointers away from the handle a member may lie.
const MOST_LINKS: usize = 3;
/// An array with more elements to change gives way to a buffer of the test's own.
const MOST_ELEMENTS: usize = 2;

#[derive(Default)]
pub(super) struct Settings {
    /// One for each number, each null pointer, and each pointer to an array of numbers.
    pub acts: Vec<Act>,
    /// For each that sets an element of such an array, the act for its pointer.
    owners: Vec<Option<usize>>,
}

/// An object of the invented state, and the pointer that leads to it.
#[derive(Clone)]
struct Reached {
    object: usize,
    way: Vec<Link>,
    /// The element that the pointer leads to.
    first: i64,
    owner: Option<usize>,
}

impl Settings {
    /// Those behind one of a test's parameters.
    pub(super) fn of(program: &Program, test: &Test, parameter: usize) -> Self {
        let target = |binding: &Binding, way| {
            let Datum::Pointer { object, offset } = &binding.value else { return None };
            let object = test.objects.iter().position(|it| it.name == *object)?;
            let element = test.objects[object].element;
            let size = program.types(element).size(element.id).unwrap_or(1).max(1) as i64;
            (offset % size == 0).then_some(Reached { object, way, first: offset / size, owner: None })
        };
        let own = test.inputs.iter().find(|it| it.root == Root::Parameter(parameter));
        let (mut reached, mut this) =
            (Vec::from_iter(own.and_then(|it| target(it, vec![]))), Self::default());
        for next in 0.. {
            let Some(holder) = reached.get(next).cloned() else { break };
            for binding in test.inputs.iter().filter(|it| it.root == Root::Object(holder.object)) {
                let Some(links) = holder.links(program, &binding.steps) else { continue };
                match (target(binding, links.clone()), binding.value.bits()) {
                    (Some(mut to), _)
                        if links.len() <= MOST_LINKS && reached.iter().all(|it| it.object != to.object) =>
                    {
                        to.owner = to.buffer(program, test).map(|it| this.add(links, it, None));
                        reached.push(to);
                    }
                    (_, Some(bits)) => _ = this.add(links, Argument::Number(bits as u64), holder.owner),
                    _ if binding.value == Datum::Null => _ = this.add(links, Argument::Null, None),
                    _ => {}
                }
            }
        }
        this
    }

    /// Those that change a state in which their members hold this. No buffer takes the place of a block, which would be lost.
    pub(super) fn changing(&self, held: &[Option<Held>]) -> Vec<Act> {
        let differs = |at: usize| match (held[at], &self.acts[at].arguments[0]) {
            (None, _) | (Some(Held::Bits(0)), Argument::Null) => false,
            (Some(Held::Bits(own)), Argument::Number(wanted)) => own != *wanted,
            _ => true,
        };
        let is_replaced = |pointer: usize| {
            let mut elements = (0..held.len()).filter(|at| self.owners[*at] == Some(pointer));
            match held[pointer] {
                None | Some(Held::Block) => false,
                Some(Held::Nothing | Held::Bits(0)) => true,
                Some(Held::Bits(_)) => {
                    elements.clone().filter(|at| differs(*at)).count() > MOST_ELEMENTS
                        || elements.any(|at| held[at].is_none())
                }
            }
        };
        let is_wanted = |at: &usize| match self.acts[*at].arguments[0] {
            Argument::Buffer(_) => is_replaced(*at),
            _ => differs(*at) && !self.owners[*at].is_some_and(is_replaced),
        };
        (0..held.len()).filter(is_wanted).map(|at| self.acts[at].clone()).collect()
    }

    fn add(&mut self, links: Vec<Link>, value: Argument, owner: Option<usize>) -> usize {
        self.acts.push(Act { deed: Deed::Set(SUBJECT, links), arguments: vec![value], times: 1 });
        self.owners.push(owner);
        self.acts.len() - 1
    }
}

impl Reached {
    /// The way to one of its scalars. `None` if C has none but through arithmetic on bytes.
    fn links(&self, program: &Program, steps: &[Step]) -> Option<Vec<Link>> {
        let (cast, index, rest) = match steps {
            [Step::View { offset: 0, element }, Step::Index(0), rest @ ..] if self.first == 0 => {
                (Some(program.types(*element).declare(element.id, "")?.trim().into()), 0, rest)
            }
            [Step::Index(index), rest @ ..] => (None, index - self.first, rest),
            _ => return None,
        };
        let spelled = |step: &Step| match step {
            Step::Field(name) => Some(format!(".{name}")),
            Step::Index(index) => Some(format!("[{index}]")),
            _ => None,
        };
        let (rest, mut links) = (rest.iter().map(spelled).collect::<Option<String>>()?, self.way.clone());
        match rest.strip_prefix('.') {
            Some(member) if index == 0 => links.push(Link { cast, member: member.into() }),
            _ => {
                let pointer = links.last_mut().filter(|_| cast.is_none())?;
                pointer.member = format!("{}[{index}]{rest}", pointer.member).into();
            }
        }
        Some(links)
    }

    /// Its elements, if those are numbers and the pointer leads to the first.
    fn buffer(&self, program: &Program, test: &Test) -> Option<Argument> {
        let object = &test.objects[self.object];
        let (types, id) = (program.types(object.element), object.element.id);
        let is_number = matches!(types.scalar(id), Some(Scalar::Int { .. } | Scalar::Float { .. }));
        let stride =
            types.size(id).filter(|it| is_number && *it <= 8 && (object.first, self.first) == (0, 0))?;
        let mut bytes = array(program, test, self.object, stride as usize);
        bytes.resize(bytes.len().max(stride as usize), 0);
        Some(Argument::Buffer(Storage::ATTACHED.holding(bytes)))
    }
}
