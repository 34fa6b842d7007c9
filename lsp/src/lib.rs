//! The language server: the only crate that knows the protocol. It knows nothing of how a report is made.

mod abilities;
mod analysis;
mod backend;
mod baseline;
mod disk;
mod document;
mod error;
mod handlers;
mod publish;
mod setup;
mod state;
mod text;
mod transport;
mod wording;

use std::io;
use std::sync::Arc;

use pathlens_project::Settings;
use tower_lsp::LspService;

use crate::backend::Backend;
use crate::state::Server;
use crate::transport::Output;

/// Serves one client over standard input and output, until it says `exit`, hangs up or dies. Tells whether it asked for
/// `shutdown` first.
pub fn serve(settings: Settings) -> io::Result<bool> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let (output, writer) = Output::start()?;
    let backend =
        |client| Backend(Arc::new(Server::new(client, output.clone(), runtime.handle().clone(), settings)));
    let (service, socket) = LspService::build(backend)
        .custom_method("pathlens/report", Backend::report)
        .custom_method("pathlens/paths", Backend::paths)
        .custom_method("pathlens/tree", Backend::tree)
        .finish();
    let server = service.inner().0.clone();
    let was_shut_down = runtime.block_on(transport::run(service, socket, output));
    runtime.shutdown_background();
    server.flush();
    // Writing to a dead client could wait forever.
    let Some(was_shut_down) = was_shut_down else { return Ok(false) };
    writer.finish();
    was_shut_down
}
