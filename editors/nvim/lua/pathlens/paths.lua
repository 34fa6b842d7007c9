--- Choosing among a function's paths, faults and witness.
local server = require('pathlens.server')

local M = {}

--- So that Neovim's own picker fits the screen. A last entry leads to the rest.
local MOST_LISTED = 15
local NUMBER_WIDTH = 5

---@param path pathlens.Path
---@return boolean
function M.is_changed(path)
  return path.change ~= nil and path.change ~= 'kept'
end

---@param path pathlens.Path
---@return string
function M.describe(path)
  local change = M.is_changed(path) and path.change .. ': ' or ''
  return change .. path.story .. (path.before and ('; before, ' .. path.before) or '')
end

--- What most needs a look comes first.
---@param found pathlens.Function
---@return { id?: string, text: string }[]
local function entries(found)
  local first, last = {}, {}
  if found.witness then
    first[1] = { id = found.witness.id, text = 'behavior differs: ' .. found.witness.story }
  end
  for _, fault in ipairs(found.faults) do
    local entry = { id = fault.id, text = ('%s: %s'):format(fault.severity, fault.story) }
    table.insert(fault.severity == 'hint' and last or first, entry)
  end
  for _, path in ipairs(found.paths) do
    local case = found.cases and path.condition ~= '' and ('when %s: '):format(path.condition) or ''
    table.insert(M.is_changed(path) and first or last, { id = path.id, text = case .. M.describe(path) })
  end
  local all = vim.list_extend(first, last)
  if #all <= MOST_LISTED + 1 then
    return all
  end
  local rest = { text = ('… %d more'):format(#all - MOST_LISTED), rest = vim.list_slice(all, MOST_LISTED + 1) }
  return vim.list_extend(vim.list_slice(all, 1, MOST_LISTED), { rest })
end

---@param text string
---@return string
local function one_line(text)
  local room = vim.o.columns - NUMBER_WIDTH
  return vim.fn.strchars(text) > room and vim.fn.strcharpart(text, 0, room - 1) .. '…' or text
end

---@param buffer integer
---@param name? string
function M.pick(buffer, name)
  server.with_function(buffer, name, function(found)
    local prompt = ('%s: %s'):format(found.name, found.summary)
    local function offer(items)
      vim.ui.select(items, {
        prompt = prompt,
        kind = 'pathlens',
        format_item = function(entry)
          return one_line((entry.text:gsub('%f[%w_]' .. vim.pesc(found.name) .. '%(', '(')))
        end,
      }, function(entry)
        if entry and entry.rest then
          offer(entry.rest)
        elseif entry then
          server.command_on(buffer, 'choosePath', found.name, entry.id)
        end
      end)
    end
    local items = entries(found)
    if #items == 0 then
      return server.warn(prompt)
    end
    offer(items)
  end)
end

return M
