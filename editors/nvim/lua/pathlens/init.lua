local M = {}

---@class pathlens.Options
---@field cmd? string[] The server's command.
---@field settings? table<string, any> The server's settings, such as `{ maxPaths = 5000 }`.
---@field signs? boolean Whether to mark the lines of changed paths.

--- Starts pathlens for C files. Calling it again changes the settings of the servers that run.
---@param options? pathlens.Options
function M.setup(options)
  options = options or {}
  vim.validate('cmd', options.cmd, 'table', true)
  vim.validate('settings', options.settings, 'table', true)
  vim.validate('signs', options.signs, 'boolean', true)
  if options.signs ~= nil then
    vim.g.pathlens_signs = options.signs
  end
  vim.lsp.config('pathlens', { cmd = options.cmd, settings = { pathlens = options.settings } })
  vim.lsp.enable('pathlens')
  require('pathlens.settings').change(options.settings or {})

  vim.api.nvim_create_autocmd('FileType', {
    group = vim.api.nvim_create_augroup('pathlens.setup', {}),
    pattern = { 'c', 'mini' },
    once = true,
    callback = function()
      local server = require('pathlens.server')
      if vim.fn.executable(server.program()) == 0 then
        server.warn(('cannot find `%s`; see :checkhealth pathlens'):format(server.program()))
      end
    end,
  })
end

--- For a status line: the current buffer's baseline, or nothing if pathlens is not attached.
---@return string
function M.status()
  local baseline = vim.b.pathlens_baseline
  return baseline and ('pathlens: ' .. baseline) or ''
end

return M
