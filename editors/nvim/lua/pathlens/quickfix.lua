--- A buffer's changed paths as a quickfix list, which follows each save.
local paths = require('pathlens.paths')
local server = require('pathlens.server')

local M = {}

---@type { id: integer, buffer: integer }?
local list

--- The last of the function's own lines that the path runs.
---@param found pathlens.Function
---@param path pathlens.Path
---@return integer
local function line_of(found, path)
  local line, last = found.range.start.line, (found.extent or found.range)['end'].line
  for _, run in ipairs(path.lines) do
    line = run <= last and math.max(line, run) or line
  end
  return line
end

---@param buffer integer
---@param functions pathlens.Function[]
---@return table[]
local function items(buffer, functions)
  local all = {}
  for _, found in ipairs(functions) do
    if found.witness then
      local line = (found.witness.range or found.range).start.line
      table.insert(all, { bufnr = buffer, lnum = line + 1, text = 'behavior differs: ' .. found.witness.story })
    end
    for path in vim.iter({ found.paths, found.removed, found.unresolved }):flatten():filter(paths.is_changed) do
      table.insert(all, { bufnr = buffer, lnum = line_of(found, path) + 1, text = paths.describe(path) })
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
  server.functions(buffer, function(functions)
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
