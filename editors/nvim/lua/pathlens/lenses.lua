--- Neovim's own code lenses, made to follow the server.
local server = require('pathlens.server')

local M = {}

---@type table
local codelens = vim.lsp.codelens
local is_managed = codelens.enable ~= nil

---@param buffer integer
function M.enable(buffer)
  if is_managed then
    codelens.enable(true, { bufnr = buffer })
  end
end

---@param lenses lsp.CodeLens[]
---@return table<string, boolean>
local function titles(lenses)
  local all = {}
  for _, lens in ipairs(lenses) do
    all[lens.range.start.line .. ':' .. lens.command.title] = true
  end
  return all
end

--- Neovim 0.12 ignores a refresh after the first edit. Starting over flickers, so that waits for a change.
---@param buffer integer
---@param client_id integer
---@param lenses lsp.CodeLens[]
local function restart_if_outdated(buffer, client_id, lenses)
  local shown = vim.tbl_map(function(entry)
    return entry.lens
  end, codelens.get({ bufnr = buffer, client_id = client_id }))
  if codelens.is_enabled({ bufnr = buffer }) and not vim.deep_equal(titles(shown), titles(lenses)) then
    codelens.enable(false, { bufnr = buffer })
    codelens.enable(true, { bufnr = buffer })
  end
end

---@param buffer integer
function M.refresh(buffer)
  server.ask(buffer, 'textDocument/codeLens', {}, function(lenses)
    local client_id = assert(server.client(buffer)).id
    if is_managed then
      restart_if_outdated(buffer, client_id, lenses or {})
    else
      codelens.on_codelens(nil, lenses or {}, { bufnr = buffer, client_id = client_id })
    end
  end)
end

--- Neovim 0.11 drops the lens of an edited line, and does not ask again.
---@param buffer integer
function M.after_edit(buffer)
  if not is_managed then
    M.refresh(buffer)
  end
end

return M
