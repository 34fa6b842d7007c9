use std::path::Path;
pub(super) const FOLDER: &str = "<built-in>";
pub(super) fn header(_: &Path) -> Option<&'static str> {
    None
}
pub(super) fn predefined(_: &pathlens_ir::Target) -> String {
    String::new()
}
