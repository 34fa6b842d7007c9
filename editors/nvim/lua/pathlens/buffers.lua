--- Keeps all that is shown of a buffer up to date.
local choice = require('pathlens.choice')
local lenses = require('pathlens.lenses')
local quickfix = require('pathlens.quickfix')
local server = require('pathlens.server')
local signs = require('pathlens.signs')
local tree = require('pathlens.tree')

local M = {}

local group = vim.api.nvim_create_augroup('pathlens.buffers', {})

local HIGHLIGHTS = {
  PathlensNew = 'Added',
  PathlensInvalid = 'Changed',
  PathlensRemoved = 'Removed',
  PathlensUnknown = 'DiagnosticWarn',
  PathlensImpossible = 'Comment',
  PathlensChosen = 'Special',
  PathlensValue = 'DiagnosticVirtualTextInfo',
}

local function define_highlights()
  for name, link in pairs(HIGHLIGHTS) do
    vim.api.nvim_set_hl(0, name, { link = link, default = true })
  end
end

define_highlights()
vim.api.nvim_create_autocmd('ColorScheme', { group = group, callback = define_highlights })

---@param buffer integer
function M.refresh(buffer)
  lenses.refresh(buffer)
  server.ask(buffer, 'pathlens/paths', { brief = true }, function(answer)
    ---@type pathlens.Function[]
    local functions = answer and answer.functions or {}
    vim.b[buffer].pathlens_functions = vim.tbl_map(function(found)
      return found.name
    end, functions)
    signs.show(buffer, functions)
    quickfix.update(buffer, functions)
    tree.update(buffer, functions)
  end)
end

---@param buffer integer
---@param client vim.lsp.Client
function M.attach(buffer, client)
  -- The plugin draws the values itself. Neovim's hints go stale, and would turn on those of clangd too.
  client.server_capabilities.inlayHintProvider = nil
  lenses.enable(buffer)
  vim.api.nvim_clear_autocmds({ group = group, buffer = buffer })
  vim.api.nvim_create_autocmd({ 'TextChanged', 'TextChangedI', 'InsertLeave' }, {
    group = group,
    buffer = buffer,
    callback = function()
      lenses.after_edit(buffer)
      choice.refresh(buffer)
    end,
  })
  M.refresh(buffer)
end

---@param buffer integer
function M.detach(buffer)
  if vim.api.nvim_buf_is_valid(buffer) then
    vim.api.nvim_clear_autocmds({ group = group, buffer = buffer })
    vim.b[buffer].pathlens_baseline = nil
    signs.show(buffer, {})
    choice.show(buffer, { lines = {} })
    tree.update(buffer, {})
  end
end

return M
