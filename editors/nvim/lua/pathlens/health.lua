--- `:checkhealth pathlens`.
local server = require('pathlens.server')

local M = {}

local function check_program()
  local program = server.program()
  if vim.fn.executable(program) == 0 then
    return vim.health.error(('cannot find `%s`'):format(program), {
      'In a checkout of pathlens, run: cargo install --locked --path .',
      "Or name it: require('pathlens').setup({ cmd = { '/path/to/pathlens', 'lsp' } })",
    })
  end
  local run = vim.system({ program, '--version' }, { text = true }):wait()
  if run.code == 0 then
    vim.health.ok(('%s, at %s'):format(vim.trim(run.stdout), vim.fn.exepath(program)))
  else
    vim.health.error(('`%s --version` failed: %s'):format(program, vim.trim(run.stderr)))
  end
end

local function check_clients()
  local clients = vim.lsp.get_clients({ name = 'pathlens' })
  for _, client in ipairs(clients) do
    local beside = require('pathlens.settings').has_other_server(client) and ', beside another C server' or ''
    vim.health.ok(('running in %s%s'):format(client.root_dir, beside))
  end
  if #clients == 0 and vim.lsp.is_enabled('pathlens') then
    vim.health.info('not running; it starts when a C file is opened')
  elseif #clients == 0 then
    vim.health.warn('not enabled', "Call require('pathlens').setup() or vim.lsp.enable('pathlens')")
  end
end

function M.check()
  vim.health.start('pathlens')
  if vim.fn.has('nvim-0.11.2') == 0 then
    return vim.health.error('Neovim 0.11.2 or later is needed')
  end
  check_program()
  check_clients()
  if vim.fn.executable('cc') == 1 then
    vim.health.ok('`cc` is there, for system headers and generated tests')
  else
    vim.health.warn('there is no `cc`, so generated tests cannot be built')
  end
end

return M
