--- The settings that each server is sent.
local M = {}

local C_SERVERS = { 'clangd', 'ccls' }

---@param config { init_options?: table, settings?: table }
---@return table
local function options_of(config)
  local options = vim.tbl_extend('force', config.init_options or {}, (config.settings or {}).pathlens or {})
  return next(options) and options or vim.empty_dict()
end

--- Later settings replace the initial options, so both have to hold everything.
---@param config vim.lsp.ClientConfig
---@return table
function M.adopt(config)
  config.settings.pathlens = options_of(config)
  return options_of(config)
end

---@param client vim.lsp.Client
---@return boolean
function M.has_other_server(client)
  return vim.iter(vim.lsp.get_clients()):any(function(other)
    return vim.list_contains(C_SERVERS, other.name)
      and vim.iter(pairs(other.attached_buffers)):any(function(buffer)
        return client.attached_buffers[buffer] ~= nil
      end)
  end)
end

--- Leaves syntax errors to clangd while it is attached, unless the user has said otherwise.
function M.follow_other_servers()
  for _, client in ipairs(vim.lsp.get_clients({ name = 'pathlens' })) do
    local options = options_of({ init_options = client.config.init_options, settings = client.settings })
    if options.syntaxErrors == nil and M.has_other_server(client) then
      options.syntaxErrors = false
    end
    client:notify('workspace/didChangeConfiguration', { settings = { pathlens = options } })
  end
end

---@param settings table<string, any>
function M.change(settings)
  for _, client in ipairs(vim.lsp.get_clients({ name = 'pathlens' })) do
    client.settings.pathlens = vim.tbl_extend('force', client.settings.pathlens --[[@as table]] or {}, settings)
  end
  M.follow_other_servers()
end

return M
