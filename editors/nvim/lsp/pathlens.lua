local root_markers = { 'pathlens.toml', 'compile_commands.json', '.git' }

--- With no marker, a file joins the server of a folder above it, which then sees unsaved tests.
---@param file string
---@return string
local function root_of(file)
  local marked = vim.fs.root(file, function(name)
    return vim.list_contains(root_markers, name)
  end)
  local above = vim.iter(vim.lsp.get_clients({ name = 'pathlens' })):find(function(client)
    return client.root_dir ~= nil and vim.startswith(file, client.root_dir .. '/')
  end)
  return marked or (above and above.root_dir) or vim.fs.dirname(file)
end

---@type vim.lsp.Config
return {
  cmd = { 'pathlens', 'lsp' },
  -- Neovim takes a header for C++.
  filetypes = { 'c', 'cpp', 'mini' },
  root_dir = function(buffer, start)
    local file = vim.api.nvim_buf_get_name(buffer)
    local is_known = vim.bo[buffer].filetype ~= 'cpp' or vim.endswith(file, '.h')
    if is_known and file ~= '' and not file:find('^%a[%w+.-]+://') then
      start(root_of(file))
    end
  end,
  settings = {},
  before_init = function(params, config)
    params.initializationOptions = require('pathlens.settings').adopt(config)
  end,
  capabilities = { workspace = { codeLens = { refreshSupport = true } } },
  handlers = require('pathlens.handlers'),
  commands = {
    ['pathlens.showPaths'] = function(command, context)
      require('pathlens.lenses').refresh(context.bufnr)
      require('pathlens.paths').pick(context.bufnr, command.arguments[2] --[[@as string]])
    end,
  },
}
