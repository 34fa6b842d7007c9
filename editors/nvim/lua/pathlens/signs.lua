--- Signs on the lines of changed paths, and on branches that no input takes.
local M = {}

local namespace = vim.api.nvim_create_namespace('pathlens.signs')
--- Below those of diagnostics.
local PRIORITY = 5

local SIGNS = {
  new = { '+', 'PathlensNew' },
  invalid = { '~', 'PathlensInvalid' },
  impossible = { '×', 'PathlensImpossible' },
}

---@param functions pathlens.Function[]
---@return table<integer, string>
local function kinds_by_line(functions)
  local kinds = {}
  for _, found in ipairs(functions) do
    for _, mark in ipairs(found.marks) do
      kinds[mark.line] = mark.change
    end
    for _, range in ipairs(found.impossible) do
      kinds[range.start.line] = 'impossible'
    end
  end
  return kinds
end

---@param buffer integer
---@param functions pathlens.Function[]
function M.show(buffer, functions)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for line, kind in pairs(vim.g.pathlens_signs ~= false and kinds_by_line(functions) or {}) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, line, 0, {
      sign_text = SIGNS[kind][1],
      sign_hl_group = SIGNS[kind][2],
      priority = PRIORITY,
      invalidate = true,
      strict = false,
    })
  end
end

return M
