//! Settings that change while the server runs.

use std::sync::Arc;

use serde_json::Value;
use tower_lsp::lsp_types::MessageType;

use crate::analysis;
use crate::publish::diagnostics;
use crate::setup::Setup;
use crate::state::Server;

/// The section `pathlens` takes the place of all earlier options. Without it, nothing changes.
pub(crate) fn change(server: &Arc<Server>, settings: &Value) {
    let (earlier, options) = (server.setup(), &settings["pathlens"]);
    if options.is_null() || *options == earlier.options {
        return;
    }
    let folders = server.state().folders.clone();
    match Setup::new(
        &server.flags,
        &folders,
        &server.output,
        options.clone(),
        earlier.abilities,
        Some(&earlier),
    ) {
        Ok(setup) => server.set_up(setup),
        Err(cause) => {
            return server.output.show(MessageType::ERROR, &format!("the new settings are ignored: {cause}"));
        }
    }
    let (setup, mut state) = (server.setup(), server.state());
    state.baseline.configure(&earlier.at_root, &setup.at_root);
    state.documents.values_mut().for_each(|document| diagnostics::publish_if_changed(server, document));
    if setup.given != earlier.given {
        analysis::analyze_all(server, &mut state);
    }
}
