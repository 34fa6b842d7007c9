--- The chosen path in the code: a bar beside the lines that it runs, and its values.
local server = require('pathlens.server')

local M = {}

---@class pathlens.Chosen
---@field function? string
---@field id? string
---@field lines integer[]

local bars = vim.api.nvim_create_namespace('pathlens.chosen')
local values = vim.api.nvim_create_namespace('pathlens.values')
--- Above the signs of changes, below those of diagnostics.
local PRIORITY = 6

---@param buffer integer
---@return { name: string, id: string }?
function M.get(buffer)
  return vim.b[buffer].pathlens_chosen
end

---@param buffer integer
---@param hints lsp.InlayHint[]
local function draw(buffer, hints)
  vim.api.nvim_buf_clear_namespace(buffer, values, 0, -1)
  local labels = {}
  for index, hint in ipairs(hints) do
    local line, next_hint = hint.position.line, hints[index + 1]
    table.insert(labels, hint.label)
    -- Marks at one place are drawn in no fixed order, so they are joined.
    if not (next_hint and vim.deep_equal(next_hint.position, hint.position)) then
      local text = vim.api.nvim_buf_get_lines(buffer, line, line + 1, false)[1] or ''
      local column = vim.str_byteindex(text, 'utf-16', hint.position.character, false)
      vim.api.nvim_buf_set_extmark(buffer, values, line, column, {
        virt_text = { { (' ‹%s›'):format(table.concat(labels, '; ')), 'PathlensValue' } },
        virt_text_pos = 'inline',
        strict = false,
      })
      labels = {}
    end
  end
end

---@param buffer integer
function M.refresh(buffer)
  if not M.get(buffer) then
    return draw(buffer, {})
  end
  local last = { line = vim.api.nvim_buf_line_count(buffer), character = 0 }
  local range = { start = { line = 0, character = 0 }, ['end'] = last }
  server.ask(buffer, 'textDocument/inlayHint', { range = range }, function(hints)
    draw(buffer, M.get(buffer) and hints or {})
  end)
end

---@param buffer integer
---@param chosen pathlens.Chosen
function M.show(buffer, chosen)
  vim.b[buffer].pathlens_chosen = chosen.id and { name = chosen['function'], id = chosen.id }
  vim.api.nvim_buf_clear_namespace(buffer, bars, 0, -1)
  for _, line in ipairs(chosen.lines) do
    vim.api.nvim_buf_set_extmark(buffer, bars, line, 0, {
      sign_text = '▌',
      sign_hl_group = 'PathlensChosen',
      priority = PRIORITY,
      invalidate = true,
      strict = false,
    })
  end
  M.refresh(buffer)
end

return M
