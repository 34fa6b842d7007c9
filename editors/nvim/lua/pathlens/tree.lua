--- A function's execution tree in a split. There is one at a time, and it follows each save.
local choice = require('pathlens.choice')
local outline = require('pathlens.outline')
local server = require('pathlens.server')

local M = {}

local namespace = vim.api.nvim_create_namespace('pathlens.tree')
local KEYS = '<CR> show   <Tab> fold   t test   q close'

---@class pathlens.View
---@field buffer integer
---@field source integer
---@field name string
---@field found? pathlens.Function
---@field roots pathlens.Branch[]
---@field folds table<string, boolean>
---@field rows pathlens.Row[]

---@type pathlens.View?
local view

---@param source integer
---@return pathlens.View?
local function view_of(source)
  return view and view.source == source and vim.api.nvim_buf_is_loaded(view.buffer) and view or nil
end

---@param source integer
function M.redraw(source)
  local shown = view_of(source)
  if not shown then
    return
  end
  local found, chosen = shown.found, choice.get(source)
  shown.rows = { { chunks = { { shown.name, 'Title' }, { '  ' .. (found and found.summary or 'has no result') } } } }
  local id = chosen and chosen.name == shown.name and chosen.id or nil
  vim.list_extend(shown.rows, outline.rows(shown.roots, shown.folds, id, found and found.cases and 'case' or 'path'))
  for _, condition in ipairs(found and found.conditions or {}) do
    table.insert(shown.rows, { chunks = { { 'same unless ' .. condition, 'Comment' } } })
  end
  if found and found.limits then
    table.insert(shown.rows, { chunks = { { found.limits, 'Comment' } } })
  end
  local lines, marks = {}, {}
  for index, row in ipairs(shown.rows) do
    local line = ''
    for _, chunk in ipairs(row.chunks) do
      local text = chunk[1]:gsub('%c', ' ')
      table.insert(marks, { index - 1, #line, { end_col = #line + #text, hl_group = chunk[2] } })
      line = line .. text
    end
    lines[index] = line
  end
  vim.bo[shown.buffer].modifiable = true
  vim.api.nvim_buf_set_lines(shown.buffer, 0, -1, false, lines)
  vim.bo[shown.buffer].modifiable = false
  vim.api.nvim_buf_clear_namespace(shown.buffer, namespace, 0, -1)
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(shown.buffer, namespace, mark[1], mark[2], mark[3])
  end
end

---@param source integer
---@param functions pathlens.Function[]
function M.update(source, functions)
  local shown = view_of(source)
  if not shown then
    return
  end
  local found = vim.iter(functions):find(function(candidate)
    return candidate.name == shown.name
  end)
  local function show(answer)
    shown.found, shown.roots = found, outline.build(answer and answer.nodes or {})
    M.redraw(source)
  end
  if found then
    server.ask(source, 'pathlens/tree', { ['function'] = shown.name }, show)
  else
    show(nil)
  end
end

--- The cursor stays in the tree, so that one path after another can be looked at.
---@param shown pathlens.View
---@param branch pathlens.Branch
local function show_code(shown, branch)
  local window = vim.fn.bufwinid(shown.source)
  if window == -1 then
    window = vim.api.nvim_open_win(shown.source, false, { split = 'above' })
  end
  if branch.range then
    local line = math.min(branch.range.start.line + 1, vim.api.nvim_buf_line_count(shown.source))
    local text = vim.api.nvim_buf_get_lines(shown.source, line - 1, line, false)[1]
    vim.api.nvim_win_set_cursor(
      window,
      { line, vim.str_byteindex(text, 'utf-16', branch.range.start.character, false) }
    )
  end
  if branch.path then
    server.command_on(shown.source, 'choosePath', shown.name, branch.path)
  end
end

---@type table<string, fun(shown: pathlens.View, branch: pathlens.Branch)>
local ACTIONS = {
  ['<CR>'] = show_code,
  ['<Tab>'] = function(shown, branch)
    shown.folds[branch.key] = not branch.is_open
    M.redraw(shown.source)
  end,
  t = function(shown, branch)
    if not branch.path then
      return server.warn('a test belongs to the end of a path; move to an outcome')
    end
    server.command_on(shown.source, 'generateTest', shown.name, branch.path)
  end,
}

---@param is_vertical boolean
---@return integer buffer
local function open_split(is_vertical)
  local buffer = vim.api.nvim_create_buf(false, true)
  local window = vim.api.nvim_open_win(buffer, true, { split = is_vertical and 'right' or 'below' })
  vim.api.nvim_buf_set_name(buffer, 'pathlens://tree')
  vim.bo[buffer].bufhidden, vim.bo[buffer].filetype = 'wipe', 'pathlens-tree'
  local look =
    { wrap = false, number = false, relativenumber = false, list = false, cursorline = true, signcolumn = 'no' }
  look.winbar = '%#Comment#' .. KEYS
  for option, value in pairs(look) do
    vim.api.nvim_set_option_value(option, value, { win = window, scope = 'local' })
  end
  for key, action in pairs(ACTIONS) do
    vim.keymap.set('n', key, function()
      local row = view and vim.api.nvim_buf_is_loaded(view.source) and view.rows[vim.fn.line('.')]
      if view and row and row.branch then
        action(view, row.branch)
      end
    end, { buffer = buffer })
  end
  vim.keymap.set('n', 'q', '<Cmd>bwipeout<CR>', { buffer = buffer })
  return buffer
end

--- The buffer and function that the current window is about. In the tree, those are its source's.
---@return integer buffer, string? name
function M.subject()
  local buffer = vim.api.nvim_get_current_buf()
  if view and view.buffer == buffer then
    return view.source, view.name
  end
  return buffer, nil
end

---@param source integer
---@param name? string
---@param is_vertical boolean
function M.open(source, name, is_vertical)
  server.with_function(source, name, function(found)
    if view and vim.api.nvim_buf_is_valid(view.buffer) then
      vim.api.nvim_buf_delete(view.buffer, { force = true })
    end
    view = { buffer = open_split(is_vertical), source = source, name = found.name, roots = {}, folds = {}, rows = {} }
    M.update(source, { found })
  end)
end

return M
