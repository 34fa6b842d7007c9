--- A buffer's changed paths as a quickfix list, which follows each save.
local paths = require('pathlens.paths')
local server = require('pathlens.server')

local M = {}

---@type { id: integer, buffer: integer }?
local list

---@param buffer integer
---@param functions pathlens.Function[]
---@return table[]
local function items(buffer, functions)
  local all = {}
  for _, found in ipairs(functions) do
    for _, difference in ipairs({ found.witness, unpack(found.differences) }) do
      local line = (difference.range or found.range).start.line
      table.insert(all, { bufnr = buffer, lnum = line + 1, text = 'behavior differs: ' .. difference.story })
    end
    for path in vim.iter({ found.paths, found.removed, found.unresolved }):flatten():filter(paths.is_changed) do
      table.insert(all, { bufnr = buffer, lnum = (path.line or found.range.start.line) + 1, text = paths.describe(path) })
    end
  end
  return all
end

---@param buffer integer
---@param functions pathlens.Function[]
function M.update(buffer, functions)
  if list and list.buffer == buffer then
    vim.fn.setqflist({}, 'r', { id = list.id, items = items(buffer, functions) })
  end
end

---@param buffer integer
function M.open(buffer)
  local position = { line = math.max(vim.fn.line('.', vim.fn.bufwinid(buffer)) - 1, 0), character = 0 }
  server.functions(buffer, { position = position }, function(functions)
    local changed = items(buffer, functions)
    if #changed == 0 then
      return vim.notify(
        ('pathlens: no path has changed (baseline: %s)'):format(vim.b[buffer].pathlens_baseline or 'none')
      )
    end
    local is_current = list and vim.fn.getqflist({ id = 0 }).id == list.id
    vim.fn.setqflist({}, is_current and 'r' or ' ', { title = 'pathlens: changed paths', items = changed })
    list = { id = vim.fn.getqflist({ id = 0 }).id, buffer = buffer }
    vim.cmd('botright copen')
    vim.opt_local.wrap = false
  end)
end

return M
